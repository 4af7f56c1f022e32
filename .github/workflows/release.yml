name: Release

on: workflow_dispatch

concurrency: release

permissions:
  contents: read

jobs:
  test:
    if: github.ref_name == github.event.repository.default_branch
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # to push the version's commit and tags
      id-token: write # for provenance and trusted publishing
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm install --global npm@^11.15.0 # the first with `npm stage`
      - run: npm ci --ignore-scripts
      - name: Say who releases
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com"
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "\${NPM_TOKEN}"
      - name: Stage the packages for a maintainer's approval
        run: npm run release -- --push
        env:
          # A stage-only token, for packages that are new to npm. The others use trusted publishing.
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
          NPM_CONFIG_PROVENANCE: 'true'
