from repass.report.score_table import Output, Row, compare_systems
from repass.report.score_table import ScoreTable as Standings

__all__ = ["Output", "Row", "Standings", "compare_systems"]
