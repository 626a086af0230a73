name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: Check the tag and the registry
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -qxF "version = \"$version\"" pyproject.toml
          grep -qxF "## $version" CHANGELOG.md
          echo "VERSION=$version" >> "$GITHUB_ENV"
          echo "IMAGE=${REGISTRY:?set the repository variable REGISTRY}/${GITHUB_REPOSITORY,,}" >> "$GITHUB_ENV"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ${{ env.REGISTRY }}
          username: ${{ vars.REGISTRY_USER || github.actor }}
          password: ${{ secrets.REGISTRY_TOKEN || github.token }}
      - name: Publish the image, with its SBOM
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          tags: ${{ env.IMAGE }}:${{ env.VERSION }}
          sbom: true
          push: true
      - uses: azure/setup-helm@v4
      - name: Build the wheel, and publish a chart that names the image
        run: |
          pipx run build --wheel
          sed -i "s|^  repository: grantkeeper$|  repository: $IMAGE|" manifests/chart/values.yaml
          helm package manifests/chart --destination dist
          helm push "dist/grantkeeper-$VERSION.tgz" "oci://${IMAGE%/*}/charts"
          docker buildx imagetools inspect "$IMAGE:$VERSION" --format '{{ json .SBOM }}' > dist/sbom.json
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk -v title="## $VERSION" '/^## / { on = ($0 == title); next } on' CHANGELOG.md > notes.md
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file notes.md
