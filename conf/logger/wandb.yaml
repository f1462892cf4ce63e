# offline keeps the W&B run in the run folder; online sends it; disabled leaves only log.csv.
mode: offline
project: detoxlab
entity: null
# By default a run is named after its folder or its swept values, and grouped by sweep.
name: null
group: null
tags: []
# Whether prompts, queries and generations go to W&B.
log_text: false
