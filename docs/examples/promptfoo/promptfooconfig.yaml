description: Replies to a bookshop's customers

prompts:
  - "Answer in one sentence, using only this policy.\n\n{{policy}}\n\nCustomer: {{question}}"
  - id: file://chat.json
    label: chat

providers:
  - ollama:chat:qwen3:8b

defaultTest:
  vars:
    policy: Books can be returned within 30 days. Delivery is free over $40. We do not sell e-books.
  assert:
    - type: not-icontains
      value: as an AI

tests:
  - description: returns
    vars:
      question:
        - How long do I have to return a book?
        - I bought the wrong edition. Can I send it back?
    assert:
      - type: contains
        value: "30"
      - type: javascript
        value: output.length < 200
  - file://tests.csv
