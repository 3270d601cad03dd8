# A tool that has no contract, such as one of an MCP server, is judged as OtherTool.
default_contract: OtherTool

vars:
  protected_branches: [main, master] # A push to one of these needs a person.
  secret_files: [] # More file names that the agent may not read, such as secrets.yml.
  not_secret_files: [] # File names that only look secret, such as .env.test.
  protected_files: [] # Files that the agent may not change, by their paths from the project's folder.
