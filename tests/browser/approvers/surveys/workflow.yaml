steps:
  - { id: start, title: Count the sites, set: { count: "${{ size(input.sites) }}" } }
  - { id: answer, title: Wait for the reply, depends_on: [start], wait: { reply: true, timeout: 3d } }
  - id: sites
    title: Check each site
    depends_on: [start]
    each:
      items: ${{ input.sites }}
      as: site
      max: 1000
      steps:
        - { id: note, title: Note the site, set: { site: "${{ site }}" } }
        - id: visit
          title: Visit the site
          depends_on: [note]
          when: ${{ site == 7 }}
          task: { form: { type: object, properties: { finding: { type: string } } } }
  - { id: close, title: Close the survey, depends_on: [answer, sites], end: surveyed }
