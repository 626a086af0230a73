"""A MkDocs hook that lays the site out as the checkout is, so that one link works in both."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

_PAGES = ("*.md", "docs/**/*")
_ATTACHMENTS = ("examples/**/*", "manifests/**/*.json", "manifests/**/*.yaml")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    checkout = Path(config.docs_dir).parent

    def found(patterns: tuple[str, ...], inclusion: InclusionLevel) -> list[File]:
        paths = (path for each in patterns for path in checkout.glob(each) if path.is_file())
        return [
            File(
                path.relative_to(checkout).as_posix(),
                str(checkout),
                config.site_dir,
                config.use_directory_urls,
                inclusion=inclusion,
            )
            for path in paths
        ]

    theme = [file for file in files if file.src_dir != config.docs_dir]
    pages = found(_PAGES, InclusionLevel.INCLUDED)
    return Files([*theme, *pages, *found(_ATTACHMENTS, InclusionLevel.NOT_IN_NAV)])
