- insert:
    - id: gpt-bridge-manager
      name: dsh-gpt-bridge-manager
