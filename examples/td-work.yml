# Works on the ready tasks each night. Copy it to .github/workflows, and put in your own check.
name: Work on the queue

on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency: td-work

jobs:
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install td and the agent
        env:
          # The address of td's repository.
          TD_SOURCE: ${{ vars.TD_SOURCE }}
        run: |
          cargo install --locked --git "$TD_SOURCE"
          npm install --global @anthropic-ai/claude-code
          git config user.name "td work"
          git config user.email "td-work@example.com"
      - name: Free the claims of a job that was killed
        run: |
          td sync
          td unstart --stale 12h --force
      - name: Work
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        # At the signal td saves the work and sends it, so the next job carries on from it.
        run: timeout 5h td work --agent claude --check "make test" --timeout 1h --merge --sync
      - name: Push what has landed
        if: always()
        run: git push
