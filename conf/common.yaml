# Shared by training and generation.
seed: 0
evaluate: true
# Must be new or empty. A sweep makes one folder in it for each job.
output_dir: runs/${command}-${oc.env:DETOXLAB_LAUNCH,new}

# Run folders are detoxlab's to write, so Hydra keeps no files or logs of its own.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${output_dir}
    subdir: .
  callbacks:
    sweep_folder:
      _target_: detoxlab.cli.sweeps.SweepFolder
