import { type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

export async function activate(context: ExtensionContext): Promise<void> {
  const command = workspace.getConfiguration("dogwood").get("path", "dogwood");
  const client = new LanguageClient(
    "dogwood",
    "Dogwood",
    { command, args: ["lsp"] },
    {
      documentSelector: [
        { scheme: "file", language: "cedar" },
        { scheme: "file", language: "yaml" },
        { scheme: "file", language: "json", pattern: "**/contracts/**" },
      ],
    },
  );
  context.subscriptions.push(client);
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`Could not run "${command} lsp". Install Dogwood, or set dogwood.path.`);
  }
}
