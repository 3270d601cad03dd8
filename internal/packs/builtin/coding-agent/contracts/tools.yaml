# The tools of all hosts, under Claude Code's names. Hosts add arguments from one release
# to the next, so each schema takes any and declares only those that a rule reads.
match: {tools: [Bash, PowerShell, Read, Write, Edit, Glob, Grep, WebFetch, WebSearch, OtherTool]}
groups: [coding-agent]
# The host runs the tools, asks its own questions and cuts long results.
confirm: false
rate_limit: 10000
output: {injection: warn, max_tokens: 10000000}
---
name: Bash
version: 1
description: Runs a shell command.
permission: exec
input_schema: {type: object, required: [command], properties: {command: {type: string}}, additionalProperties: true}
shell: {argument: command}
labels:
  - name: untrusted
    when: >
      parts.exists(p, has(p.program) && (p.program in ["curl", "wget"] && "send" in p.effects ||
        p.program == "gh" && p.subcommand in ["issue", "pr", "api", "search"] && !("send" in p.effects)))
---
name: PowerShell
version: 1
description: Runs a PowerShell command.
permission: exec
input_schema: {type: object, additionalProperties: true}
confirm: true # The shell guard cannot read PowerShell.
---
name: Read
version: 1
description: Reads a file.
permission: read
input_schema: {type: object, required: [file_path], properties: {file_path: {type: string}}, additionalProperties: true}
paths: [file_path]
---
name: Write
version: 1
description: Creates or replaces a file.
permission: write
input_schema: {type: object, required: [file_path], properties: {file_path: {type: string}}, additionalProperties: true}
paths: [file_path]
---
name: Edit
version: 1
description: Changes a part of a file.
permission: write
input_schema: {type: object, required: [file_path], properties: {file_path: {type: string}}, additionalProperties: true}
paths: [file_path]
---
name: Glob
version: 1
description: Lists the files whose names match a pattern.
permission: read
input_schema: {type: object, properties: {path: {type: [string, "null"]}}, additionalProperties: true}
paths: [path]
---
name: Grep
version: 1
description: Searches the text of files.
permission: read
input_schema: {type: object, properties: {path: {type: [string, "null"]}, glob: {type: [string, "null"]}}, additionalProperties: true}
paths: [path, glob]
---
name: WebFetch
version: 1
description: Reads a web page.
permission: read
input_schema: {type: object, required: [url], properties: {url: {type: string}}, additionalProperties: true}
labels: [untrusted]
---
name: WebSearch
version: 1
description: Searches the web.
permission: read
input_schema: {type: object, additionalProperties: true}
labels: [untrusted]
---
name: OtherTool
version: 1
description: Stands for every tool that has no contract.
permission: write
input_schema:
  type: object
  properties: {file_path: {}, notebook_path: {}, path: {}, paths: {}, source: {}, destination: {}}
  additionalProperties: true
paths: [file_path, notebook_path, path, paths, source, destination]
derive: {called_tool: {type: string, value: tool_name}}
labels: [{name: untrusted, when: tool_name.startsWith("mcp_")}]
