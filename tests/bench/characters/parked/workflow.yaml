steps:
  - id: sleep
    when: ${{ input.timer }}
    wait: { for: 30d }

  - id: report
    when: ${{ !input.timer }}
    action: webhook.post
    with:
      endpoint: sink
      body:
        case_id: ${{ case.id }}
