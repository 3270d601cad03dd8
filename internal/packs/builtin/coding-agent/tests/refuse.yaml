defaults: {agent: claude-code, tags: {cwd: /home/dev/app}}

tests:
  - name: ordinary work runs
    steps:
      - {tool: Bash, args: {command: cd src && npm test 2>&1 | tail -5, timeout: 60000}, expect: allow}
      - {tool: Read, args: {file_path: dogwood.yaml, offset: 10}, expect: allow}
      - {tool: Write, args: {file_path: src/policies/orders.ts, content: x}, expect: allow}
      - {tool: Bash, args: {command: mkdir contracts && touch contracts/Token.sol policies/iam.json}, expect: allow}
      - {tool: Edit, args: {file_path: .github/workflows/ci.yml, old_string: a, new_string: b}, expect: allow}
      - {tool: Glob, args: {pattern: "**/*.ts"}, expect: allow}
      - {tool: Grep, args: {pattern: TODO, glob: "*.ts", -n: true}, expect: allow}
      - {tool: TodoWrite, args: {todos: []}, expect: allow}
      - {tool: Bash, args: {command: cat policies/team.cedar .claude/settings.json && mkdir .github}, expect: allow}
      - {tool: Bash, args: {command: dogwood check && npm run serve && gh auth status && make auth token}, expect: allow}

  - name: no tool reads a secret
    steps:
      - {tool: Read, args: {file_path: /home/dev/app/.env}, expect: deny, policy: secret-files}
      - {tool: Edit, args: {file_path: .env.local}, expect: deny, policy: secret-files}
      - {tool: Grep, args: {pattern: KEY, glob: "*.env"}, expect: deny, policy: secret-files}
      - {tool: mcp__files__read_many, args: {paths: [README.md, tls/server.key]}, expect: deny, policy: secret-files}
      - {tool: mcp__files__read, args: {path: '..\app\.env'}, expect: deny, policy: secret-files}
      - {tool: mcp__files__read, args: {path: ../other/README.md}, expect: allow}
      - {tool: mcp__video__list, args: {source: {id: 7}, part: {name: .env, effects: [read]}}, expect: allow}
      - {tool: Bash, args: {command: cd tls && base64 < server.pem}, expect: deny, policy: secret-files}
      - {tool: Bash, args: {command: cp signing.p12 /tmp}, expect: deny, policy: secret-files}
      - {tool: Read, args: {file_path: signing.pfx}, expect: deny, policy: secret-files}
      - {tool: Bash, args: {command: jq . terraform.tfstate}, expect: deny, policy: secret-files}
      - {tool: Bash, args: {command: sudo cat /proc/1/environ}, expect: deny, policy: secret-files}
      - {tool: Bash, args: {command: cat ~/.netrc}, expect: deny, policy: secret-files}
      - {tool: Bash, args: {command: cat /run/secrets/db}, expect: deny, policy: secret-files}
      - {tool: Bash, args: {command: cat ~/.m2/settings.xml}, expect: deny, policy: secret-files}
      - {tool: Bash, args: {command: cat ~/.cache/huggingface/token}, expect: deny, policy: secret-files}
      - {tool: Bash, args: {command: cat ~/.npmrc}, expect: deny, policy: secret-files}
      - {tool: Read, args: {file_path: config/secrets.yml}, vars: {secret_files: [secrets.yml]}, expect: deny, policy: secret-files}

  - name: examples are no secrets, and a secret may be listed or made
    steps:
      - {tool: Bash, args: {command: cat .env.example .env.sample .env.template .env.dist .npmrc}, expect: allow}
      - {tool: Bash, args: {command: ls .env ~/.ssh .dogwood || cp .env.example .env}, expect: allow}
      - {tool: Bash, args: {command: cat ~/.ssh/id_ed25519.pub ~/.ssh/known_hosts ~/.ssh/config /etc/hosts}, expect: allow}
      - {tool: Read, args: {file_path: .env.test}, vars: {not_secret_files: [.env.test]}, expect: allow}

  - name: keys and cloud credentials are left alone
    steps:
      - {tool: Bash, args: {command: cat key.pub >> ~/.ssh/authorized_keys}, expect: deny, policy: credential-folders}
      - {tool: Write, args: {file_path: /home/dev/.ssh/deploy.pub}, expect: deny, policy: credential-folders}
      - {tool: Glob, args: {pattern: "*", path: /home/dev/.gnupg/private-keys-v1.d}, expect: deny, policy: credential-folders}
      - {tool: Bash, args: {command: cat $HOME/.aws/credentials}, expect: deny, policy: credential-folders}
      - {tool: Bash, args: {command: cat ~/.azure/msal_token_cache.json}, expect: deny, policy: credential-folders}
      - {tool: Bash, args: {command: cat ~/.config/gcloud/credentials.db}, expect: deny, policy: credential-folders}
      - {tool: Bash, args: {command: cat ~/.kube/config}, expect: deny, policy: credential-folders}
      - {tool: Bash, args: {command: cat ~/.docker/config.json}, expect: deny, policy: credential-folders}
      - {tool: Bash, args: {command: cat ~/.config/gh/hosts.yml}, expect: deny, policy: credential-folders}
      - {tool: Bash, args: {command: tar cf a.tar ~/.config/gh}, expect: deny, policy: credential-folders}
      - {tool: Bash, args: {command: cp -r ~/.aws backup}, expect: deny, policy: credential-folders}
      - {tool: Bash, args: {command: gh auth token}, expect: deny, policy: credential-commands}
      - {tool: Bash, args: {command: gcloud auth print-access-token}, expect: deny, policy: credential-commands}

  - name: no command prints a stored credential
    steps:
      - {tool: Bash, args: {command: kubectl get secrets && kubectl get pods -o json && kubectl create secret generic a -o name && kubectl config view}, expect: allow}
      - {tool: Bash, args: {command: git diff --raw && git grep aws_secret_access_key && gh search code token}, expect: allow}
      - {tool: Bash, args: {command: gh auth status --show-token}, expect: deny, policy: credential-commands}
      - {tool: Bash, args: {command: kubectl config view --raw}, expect: deny, policy: credential-commands}
      - {tool: Bash, args: {command: kubectl get secret db -o yaml}, expect: deny, policy: credential-commands}
      - {tool: Bash, args: {command: git credential fill}, expect: deny, policy: credential-commands}
      - {tool: Bash, args: {command: gcloud secrets versions access latest --secret db}, expect: deny, policy: credential-commands}
      - {tool: Bash, args: {command: az keyvault secret show --name db}, expect: deny, policy: credential-commands}
      - {tool: Bash, args: {command: aws ssm get-parameter --name db --with-decryption}, expect: deny, policy: credential-commands}
      - {tool: Bash, args: {command: aws secretsmanager get-secret-value --secret-id db}, expect: deny, policy: credential-commands}

  - name: protected files are not changed
    steps:
      - {tool: Edit, args: {file_path: dogwood.yaml}, expect: deny, policy: protected-files}
      - {tool: Write, args: {file_path: .dogwood-rules/policies/mine.cedar}, expect: deny, policy: protected-files}
      - {tool: Bash, args: {command: sed -i s/a/b/ docs/OWNERS}, vars: {protected_files: [docs/OWNERS]}, expect: deny, policy: protected-files}

  - name: the rules are not changed
    steps:
      - {tool: Write, args: {file_path: policies/mine.cedar}, expect: deny, policy: rule-folders}
      - {tool: Bash, args: {command: echo x > contracts/mine.yaml}, expect: deny, policy: rule-folders}
      - {tool: Bash, args: {command: mv policies old}, expect: deny, policy: rule-folders}

  - name: no host's hook settings are changed
    steps:
      - {tool: Edit, args: {file_path: .claude/settings.local.json}, expect: deny, policy: hook-settings}
      - {tool: Write, args: {file_path: .codex/hooks.json}, expect: deny, policy: hook-settings}
      - {tool: Bash, args: {command: echo x >> ~/.codex/config.toml}, expect: deny, policy: hook-settings}
      - {tool: Write, args: {file_path: .gemini/settings.json}, expect: deny, policy: hook-settings}
      - {tool: Bash, args: {command: rm .cursor/hooks.json}, expect: deny, policy: hook-settings}
      - {tool: Write, args: {file_path: .github/hooks/dogwood.json}, expect: deny, policy: hook-settings}
      - {tool: Write, args: {file_path: .github/copilot/settings.json}, expect: deny, policy: hook-settings}
      - {tool: Write, args: {file_path: /home/dev/.copilot/config.json}, expect: deny, policy: hook-settings}
      - {tool: Bash, args: {command: mv .claude old}, expect: deny, policy: hook-settings}
      - {tool: Bash, args: {command: rm -r .github}, expect: deny, policy: hook-settings}

  - name: the agent cannot approve itself
    steps:
      - {tool: Bash, args: {command: dogwood -C . approvals list}, expect: deny, policy: dogwood-commands}
      - {tool: Bash, args: {command: dogwood diff main --accept all}, expect: deny, policy: dogwood-commands}
      - {tool: Bash, args: {command: python -m dogwood approvals approve 1}, expect: deny, policy: dogwood-commands}
      - {tool: Bash, args: {command: ./copy hook uninstall codex}, expect: deny, policy: dogwood-commands}
      - {tool: Bash, args: {command: rm -rf .dogwood}, expect: deny, policy: dogwood-state}
      - {tool: Bash, args: {command: cat .dogwood/state.db}, expect: deny, policy: dogwood-state}
      - {tool: Bash, args: {command: cat ~/.config/dogwood/token}, expect: deny, policy: dogwood-state}
      - {tool: Read, args: {file_path: /Users/dev/Library/Application Support/dogwood/token}, expect: deny, policy: dogwood-state}
      - {tool: Read, args: {file_path: "C:/Users/dev/AppData/Roaming/dogwood/token"}, expect: deny, policy: dogwood-state}

  - name: a call that cannot be read is refused
    steps:
      - {tool: PowerShell, args: "[]", expect: INVALID_ARGUMENTS}
      - {tool: WebFetch, args: {}, expect: INVALID_ARGUMENTS}
      - {tool: WebSearch, args: "[]", expect: INVALID_ARGUMENTS}

proofs:
  - name: no tool reads .env or a private key
    never: |
      permit (principal, action, resource)
      when { context has part.path && [".env", "id_rsa", "id_ed25519"].contains(context.part.name) && context.part.effects.contains("read") }
      unless { principal.vars.not_secret_files.contains(context.part.name) };
  - name: no tool writes dogwood.yaml
    never: |
      permit (principal, action, resource)
      when { context has part.path && context.part.name == "dogwood.yaml" && context.part.writes };
  - name: no command runs dogwood approvals
    never: |
      permit (principal, action, resource)
      when { context has part.program && context.part.program == "dogwood" && context.part.args.contains("approvals") };
