- insert:
    - id: grok-acp
      name: dsh-grok-acp
