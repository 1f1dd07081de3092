from tbrl.interfaces.cli.main import run_process

run_process()
