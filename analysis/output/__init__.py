"""Results as tables, figures and a report. matplotlib is imported only when a figure is drawn."""

from analysis.output.files import result_files, save_files, write_files
from analysis.output.report import render_report
from analysis.output.sections import Section
from analysis.output.table import Column, Table
from analysis.output.terminal import print_results

__all__ = ["Column", "Section", "Table", "print_results", "render_report", "result_files", "save_files", "write_files"]
