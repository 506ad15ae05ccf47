- insert:
    - id: peer-bus
      name: dsh-peer-bus
