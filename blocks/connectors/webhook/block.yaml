name: webhook
version: 1.0.0
description: Posts JSON to endpoints that the operator names.

operations:
  post:
    title: Send data to another system
    description: Sends `body` as JSON to the named endpoint, with an `Idempotency-Key` header.
    risk: medium
    changes: Whatever the system behind the endpoint does with the data.
    steering: [endpoint]
    input:
      type: object
      required: [endpoint, body]
      additionalProperties: false
      properties:
        endpoint:
          title: Endpoint
          description: A name from `connectors.webhook.endpoints` in the configuration.
          type: string
          minLength: 1
          maxLength: 100
        body:
          title: Data
    output:
      type: object
      required: [status]
      additionalProperties: false
      properties:
        status: { title: HTTP status, type: integer }
        body:
          title: Reply
          description: Present if the endpoint answered with at most 64 KiB of JSON.
