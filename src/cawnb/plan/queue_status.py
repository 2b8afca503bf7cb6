"""Their copy of the generic profile runs this module by name."""

import runpy

runpy.run_module("cawnb.workflow.queue_status", run_name="__main__")
