- insert:
    - id: reach
      name: dsh-reach
