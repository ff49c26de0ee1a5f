"""Running code so that its output stays out of the context.

`runtimes` turns code into commands, `job` runs them into `spool`s, `output` stores and reports what they
printed, and `processes` and `watchdog` see to it that nothing is left running.
"""
