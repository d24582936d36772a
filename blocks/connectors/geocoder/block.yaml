name: geocoder
version: 1.0.0
description: Finds places and addresses with Nominatim.

operations:
  search:
    title: Find an address
    description: Sends `query` to the geocoder, and returns the best matches first.
    risk: read
    idempotent: true
    input:
      type: object
      required: [query]
      additionalProperties: false
      properties:
        query: { title: Address or place, type: string, minLength: 1, maxLength: 300 }
        limit: { title: Most places, description: 5 if absent., type: integer, minimum: 1, maximum: 40 }
    output: &places
      type: object
      required: [places, attribution]
      additionalProperties: false
      properties:
        places:
          title: Places
          description: Empty if nothing was found.
          type: array
          items:
            type: object
            required: [name, latitude, longitude, address]
            additionalProperties: false
            properties:
              name: { title: Full address, type: string }
              latitude: { title: Latitude, type: number }
              longitude: { title: Longitude, type: number }
              address:
                title: Parts of the address
                description: Such as `road`, `postcode` and `city`. Any can be absent.
                type: object
                additionalProperties: { type: string }
        attribution: { title: Source, description: Show it wherever a place is shown., type: string }

  reverse:
    title: Find the address of a point
    description: Sends the coordinates to the geocoder, and returns the nearest address.
    risk: read
    idempotent: true
    input:
      type: object
      required: [latitude, longitude]
      additionalProperties: false
      properties:
        latitude: { title: Latitude, type: number, minimum: -90, maximum: 90 }
        longitude: { title: Longitude, type: number, minimum: -180, maximum: 180 }
    output: *places
