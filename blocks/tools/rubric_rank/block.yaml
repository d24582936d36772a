name: rubric_rank
version: 1.0.0
description: Scores findings against weighted criteria, ranks the candidates and explains each score.

operations:
  rank:
    title: Rank the candidates
    description: Lists everyone, best first. Whoever cannot be scored comes before the rest, for a person to look at.
    risk: read
    idempotent: true
    input:
      type: object
      required: [criteria, candidates]
      additionalProperties: false
      properties:
        criteria:
          title: Criteria
          type: array
          minItems: 1
          maxItems: 100
          items:
            type: object
            required: [id, weight]
            properties:
              id: { title: Criterion, type: string, minLength: 1 }
              title: { title: Title, type: string }
              weight: { title: Weight, type: [number, string] }
              must_have: { title: Must-have, type: boolean }
        candidates:
          title: Candidates
          type: array
          maxItems: 10000
          items:
            type: object
            required: [id]
            properties:
              id: { title: Candidate, type: string, minLength: 1 }
              findings:
                title: Findings
                type: [array, "null"]
                items:
                  type: object
                  required: [criterion, verdict]
                  properties:
                    criterion: { title: Criterion, type: string }
                    verdict: { title: Verdict, enum: [met, partly, not_met, unknown] }
                    quote: { title: Quote, type: [string, "null"] }
    output:
      type: object
      required: [needs_person, candidates]
      additionalProperties: false
      properties:
        needs_person: { title: A person must look at someone, type: boolean }
        candidates:
          title: Ranking
          type: array
          items:
            type: object
            required: [id, rank, tied_with, score, at_most, must_haves, needs_person, why, criteria]
            additionalProperties: false
            properties:
              id: { title: Candidate, type: string }
              rank: { title: Rank, type: [integer, "null"] }
              tied_with: { title: Others with this rank, type: integer }
              score: { title: Score out of 100, type: [string, "null"] }
              at_most: { title: Score if all that is open were met, type: string }
              must_haves: { title: Must-haves, enum: [met, open, not_met] }
              needs_person: { title: A person must look, type: boolean }
              why: { title: Explanation, type: string }
              criteria:
                title: Criteria
                type: array
                items:
                  type: object
                  required: [id, verdict, weight, points, quote, why]
                  additionalProperties: false
                  properties:
                    id: { title: Criterion, type: string }
                    verdict: { title: Verdict, enum: [met, partly, not_met, unknown, missing] }
                    weight: { title: Weight, type: string }
                    points: { title: Points, type: [string, "null"] }
                    quote: { title: Quote, type: [string, "null"] }
                    why: { title: Explanation, type: string }
