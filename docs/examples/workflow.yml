# Copy to .github/workflows/munshi.yml. Set the repository variables MUNSHI_GIT and MUNSHI_REV to the
# address and commit of the Munshi that you use, and MUNSHI_MODEL below to your model.
name: munshi
# A pull request can read only its own caches and those of the main branch, so the gate runs there too.
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      MUNSHI_MODEL: qwen3:8b
    services:
      ollama:
        image: ollama/ollama:0.24.0
        ports: ["11434:11434"]
        env:
          OLLAMA_NO_CLOUD: "1"
    steps:
      - uses: actions/checkout@v4

      - id: binary
        uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/munshi
          key: munshi-binary-${{ vars.MUNSHI_REV }}
      - if: steps.binary.outputs.cache-hit != 'true'
        env:
          GIT: ${{ vars.MUNSHI_GIT }}
          REV: ${{ vars.MUNSHI_REV }}
        run: cargo install --locked --git "$GIT" --rev "$REV" munshi
      # Restoring and saving are separate steps, because actions/cache saves nothing when the job fails.
      - if: steps.binary.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.cargo/bin/munshi
          key: ${{ steps.binary.outputs.cache-primary-key }}

      - name: Get the model
        run: docker exec ${{ job.services.ollama.id }} ollama pull "$MUNSHI_MODEL"

      # With last run's replies, only the requests that changed reach the model.
      - id: replies
        uses: actions/cache/restore@v4
        with:
          path: .munshi
          key: munshi-replies-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: munshi-replies-

      - name: Gate
        run: munshi gate --baseline reports/baseline.json --junit reports/junit.xml --summary "$GITHUB_STEP_SUMMARY"

      - if: always() && steps.replies.outcome == 'success'
        uses: actions/cache/save@v4
        with:
          path: .munshi
          key: ${{ steps.replies.outputs.cache-primary-key }}

      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: munshi-reports
          path: reports
