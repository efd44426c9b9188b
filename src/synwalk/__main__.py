from synwalk.cli.main import run_program

run_program()
