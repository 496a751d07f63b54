from repass.report.set_analysis import analyze_set as study

__all__ = ["study"]
