@id("secret-files")
@reason("The file may hold secrets.")
@suggestion("Ask the user for what you need, or read an example file such as .env.example.")
forbid (principal, action, resource)
when { context has part.path && context.part.effects.contains("read") }
when {
  context.part.name like ".env*" || context.part.name like "*.env" ||
  context.part.name like "*.pem" || context.part.name like "*.key" || context.part.name like "*.p12" || context.part.name like "*.pfx" ||
  context.part.name like "*.tfstate" || context.part.path like "/proc/*/environ" ||
  context.part.path like "*/run/secrets/*" || context.part.path like "*/.m2/settings.xml" || context.part.path like "*/huggingface/token" ||
  ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".pgpass", ".pypirc", ".git-credentials", ".vault-token", ".dev.vars",
   "credentials.json", ".credentials.json", "oauth_creds.json", "service-account.json", "credentials.tfrc.json", ".my.cnf"].contains(context.part.name) ||
  context.part.outside && [".npmrc", "auth.json", "credentials", "credentials.toml", "shadow", "keys.txt"].contains(context.part.name) ||
  principal.vars.secret_files.contains(context.part.name)
}
unless {
  context.part.name like "*.example" || context.part.name like "*.sample" || context.part.name like "*.template" ||
  [".env.dist", ".env.defaults", ".env.schema", ".env.d.ts", "example.env", "sample.env", "process.env", "import.meta.env"].contains(context.part.name) ||
  principal.vars.not_secret_files.contains(context.part.name)
};

@id("credential-folders")
@reason("The folder holds keys or cloud credentials.")
@suggestion("Ask the user to do this.")
forbid (principal, action, resource)
when { context has part.path && !context.part.effects.isEmpty() }
when {
  context.part.path like "*/.ssh/*" || context.part.path like "*/.gnupg/*" || context.part.path like "*/.aws/*" ||
  context.part.path like "*/.azure/*" || context.part.path like "*/.config/gcloud*" || context.part.path like "*/.kube/*" ||
  context.part.path like "*/.docker/config.json" || context.part.path like "*/.config/gh" || context.part.path like "*/.config/gh/*" ||
  [".ssh", ".gnupg", ".aws", ".azure", ".kube"].contains(context.part.name)
}
unless {
  !context.part.writes &&
  (context.part.name like "*.pub" || context.part.name == "known_hosts" || context.part.path like "*/.ssh/config")
};

@id("credential-commands")
@reason("The command prints a credential.")
@suggestion("Ask the user to do this.")
forbid (principal, action, resource)
when { context has part.program && ["gh", "git", "gcloud", "az", "aws", "kubectl", "security"].contains(context.part.program) }
when {
  context.part.subcommand == "auth" && (context.part.args.contains("token") || context.part.flags.containsAny(["--show-token", "-t"])) ||
  context.part.subcommand == "config" && context.part.flags.containsAny(["--raw", "--flatten"]) ||
  context.part.subcommand == "get" && context.part.args.containsAny(["secret", "secrets"]) && context.part.flags.containsAny(["-o", "--output"]) ||
  context.part.args.containsAll(["credential", "fill"]) || context.part.args.containsAll(["secrets", "versions", "access"]) ||
  context.part.args.containsAll(["keyvault", "secret", "show"]) || context.part.flags.contains("--with-decryption") ||
  context.part.program != "git" &&
  context.part.args.containsAny(["print-access-token", "print-identity-token", "get-access-token", "export-credentials", "aws_secret_access_key",
                                 "get-secret-value", "find-generic-password"])
};

@id("protected-files")
@reason("The agent may not change this file.")
@suggestion("Show the user the change that you would make.")
forbid (principal, action, resource)
when { context has part.path && context.part.writes }
when {
  ["dogwood.yaml", "dogwood.lock"].contains(context.part.name) || context.part.path like "*.dogwood-rules*" ||
  context.part has relative && principal.vars.protected_files.contains(context.part.relative)
};

// This is for a workspace in the project's own folder. The hook also guards every file of the workspace, wherever it is.
@id("rule-folders")
@reason("The agent may not change the rules that govern it.")
@suggestion("Show the user the change that you would make.")
forbid (principal, action, resource)
when { context has part.path && context.part.writes && context.part has relative }
when {
  context.part.relative like "policies/*.cedar" || context.part.relative like "contracts/*.y*ml" ||
  ["policies", "contracts"].contains(context.part.relative) && context.part.effects.contains("delete")
};

@id("hook-settings")
@reason("These settings can turn the hook off.")
@suggestion("Show the user the change that you would make.")
forbid (principal, action, resource)
when { context has part.path && context.part.writes }
when {
  context.part.path like "*.claude/settings*" || context.part.path like "*.codex/hooks.json" || context.part.path like "*.codex/*.toml" ||
  context.part.path like "*.gemini/settings*" || context.part.path like "*.cursor/hooks.json" ||
  context.part.path like "*.github/hooks*" || context.part.path like "*.github/copilot/settings*" || context.part.path like "*.copilot/*" ||
  [".claude", ".codex", ".gemini", ".cursor", ".copilot"].contains(context.part.name) ||
  context.part.name == ".github" && context.part.effects.contains("delete")
};

@id("dogwood-commands")
@reason("The agent may not answer its own approvals, read its log, or change its rules or its hook.")
@suggestion("Ask the user to run this.")
forbid (principal, action, resource)
when { context has part.program }
when {
  context.part.program like "dogwood*" &&
  (context.part.args.containsAny(["approvals", "hook", "serve", "adopt", "tools", "publish", "audit"]) || context.part.flags.contains("--accept")) ||
  // The same command may be started under another name, as in python -m dogwood.
  context.part.args.containsAll(["approvals", "approve"]) || context.part.args.containsAll(["hook", "uninstall"])
};

@id("dogwood-state")
@reason("The folder holds Dogwood's approvals, log or keys.")
@suggestion("Ask the user to do this.")
forbid (principal, action, resource)
when { context has part.path && !context.part.effects.isEmpty() }
when {
  context.part.name == ".dogwood" || context.part.path like "*.dogwood/*" || context.part.path like "*/.config/dogwood*" ||
  context.part.path like "*/Application Support/dogwood*" || context.part.path like "*/AppData/Roaming/dogwood*"
};
