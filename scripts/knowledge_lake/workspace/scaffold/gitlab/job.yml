{% set make = "make" if makefile == "Makefile" else "make -f " ~ makefile -%}
# For .gitlab-ci.yml to include. The job is in the stage `test`.
# KNOWLEDGE_SOURCE and KNOWLEDGE_SOURCE_TOKEN are optional variables of the project.
{% filter tojson %}knowledge-{% block name %}{% endblock %}{{ suffix }}{% endfilter %}:
  image: python:3.13
  timeout: 30 minutes
  needs: []
  inherit:
    default: [tags]
  variables:
    GIT_STRATEGY: clone
    GIT_DEPTH: "0"
  before_script:
    # A job starts with only its own commit, and needs the main branch, the proposals and the lake's branch.
    - git fetch --quiet origin '+refs/heads/*:refs/remotes/origin/*'
    - {{ ("cd " ~ quote("./" ~ prefix)) | tojson }}
{%- block job scoped %}{% endblock %}
