from repass.report.eval_inputs import groups_by, labelled, name_files, outputs_of, read_systems

__all__ = ["groups_by", "labelled", "name_files", "outputs_of", "read_systems"]
