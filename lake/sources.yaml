# yaml-language-server: $schema=../schemas/sources.schema.json
# New releases of what we depend on. `knowledge lake pull` reads them, and `knowledge bundle upgrade` lists them.
sources:
  - name: click
    url: https://github.com/pallets/click/releases.atom
  - name: jinja2
    url: https://github.com/pallets/jinja/releases.atom
  - name: gitpython
    url: https://github.com/gitpython-developers/GitPython/releases.atom
  - name: pyyaml
    url: https://github.com/yaml/pyyaml/releases.atom
  - name: jsonschema
    url: https://github.com/python-jsonschema/jsonschema/releases.atom
  - name: mkdocs-material
    url: https://github.com/squidfunk/mkdocs-material/releases.atom
  - name: onnxruntime
    url: https://github.com/microsoft/onnxruntime/releases.atom
  - name: tokenizers
    url: https://github.com/huggingface/tokenizers/releases.atom
  - name: mcp
    url: https://github.com/modelcontextprotocol/python-sdk/releases.atom
  - name: claude-code
    url: https://github.com/anthropics/claude-code/releases.atom
  - name: codex
    url: https://github.com/openai/codex/releases.atom
  - name: gemini-cli
    url: https://github.com/google-gemini/gemini-cli/releases.atom
