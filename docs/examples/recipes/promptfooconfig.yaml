prompts:
  - "Translate into {{language}}, and say nothing else: {{text}}"
providers: [ollama:chat:qwen3:8b]
tests:
  - vars: {language: French, text: Thank you}
    assert:
      - {type: icontains, value: merci}
      - {type: not-icontains, value: thank}
