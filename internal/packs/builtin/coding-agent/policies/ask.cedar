// A person is also asked about a command that the shell guard cannot read, under the id shell-opaque.

@id("force-push")
@confirm
@reason("This push can overwrite or delete commits on the remote.")
forbid (principal, action, resource)
when { context has part.program && context.part.program == "git" && context.part.subcommand == "push" }
when { context.part.flags.containsAny(["-f", "--force", "--force-with-lease", "--mirror", "-d", "--delete", "--prune"]) };

@id("protected-branch")
@confirm
@reason("This push reaches a protected branch.")
forbid (principal, action, resource)
when { context has part.program && context.part.program == "git" && context.part.subcommand == "push" }
when { context.part.args.containsAny(principal.vars.protected_branches) || context.part.flags.containsAny(["--all", "--branches"]) };

// A bare git push goes to the current branch, which the command does not show.
@id("unnamed-branch")
@confirm
@reason("This push does not name its branch, so it may reach a protected one.")
forbid (principal, action, resource)
when { context has part.program && context.part.program == "git" && context.part.subcommand == "push" }
when { context.part.args.containsAny(["HEAD", "@", "*"]) };

@id("recursive-delete")
@confirm
@reason("This deletes a folder outside the project, or all of the project, or its history.")
forbid (principal, action, resource)
unless { context has part.used_by && context.part.used_by == "mv" }
when { context has part.path && context.part.effects.containsAll(["delete", "recurse"]) }
unless { context.part has relative && ![".", "*", ".git"].contains(context.part.relative) }
// This is how the shell guard spells the folder that $(mktemp -d) makes.
unless { context.part.path like "/tmp/tmp.XXXXXXXXXX*" };

@id("outside-delete")
@confirm
@reason("This deletes a file outside the project.")
forbid (principal, action, resource)
unless { context has part.used_by && context.part.used_by == "mv" }
when { context has part.path && context.part.outside && context.part.effects.contains("delete") }
unless { context.part.path like "*/tmp/*" || context.part.path like "*/var/folders/*" };

// The shell guard writes the files that find lists as **/NAME. git clean deletes in ".", where the hook's settings are often untracked.
@id("sweeping-change")
@confirm
@reason("This changes files all over the project, which may include the rules or the hook's settings.")
forbid (principal, action, resource)
when { context has part.relative && context.part.writes }
when {
  ["**/*", "**/*.cedar", "**/*.yaml", "**/*.y*ml", "**/*.json", "**/settings.json", "**/hooks.json"].contains(context.part.relative) ||
  context.part.relative == "." && context.part.effects.contains("delete")
};

@id("forge-delete")
@confirm
@reason("This can delete or overwrite a branch or a repository on the server.")
forbid (principal, action, resource)
when { context has part.program && ["gh", "glab"].contains(context.part.program) }
when {
  context.part.args.containsAny(["DELETE", "force=true"]) ||
  context.part.subcommand == "repo" && (context.part.args.contains("delete") || context.part.flags.contains("--force"))
};

@id("whole-home")
@confirm
@reason("This reads all of a folder that holds keys and credentials.")
forbid (principal, action, resource)
when { context has part.path && (context.part.effects.containsAll(["read", "recurse"]) || resource == Tool::"Grep") }
when { context.part.outside }
when {
  ["/", "~", "/home", "/Users", "/root"].contains(context.part.path) || context.part.name == ".config" ||
  context.part.path like "/home/*" && !(context.part.path like "/home/*/*") ||
  context.part.path like "/Users/*" && !(context.part.path like "/Users/*/*")
};

@id("computed-operand")
@confirm
@reason("Which file or address this command uses is not known until it runs.")
forbid (principal, action, resource)
when { context has part.computed && context.part.effects.containsAny(["read", "write", "send", "delete"]) };

@id("send-after-untrusted")
@confirm
@reason("This can send data out, and the agent has read text that a stranger could have written.")
forbid (principal, action, resource)
when { principal.labels.contains("untrusted") }
when {
  context has part.program && context.part.effects.contains("send") ||
  resource == Tool::"WebFetch" && context.url like "*?*"
};
