// VS Code starts a server only from an extension. Run `npm install` and `npx @vscode/vsce package`
// in this folder, and install the .vsix. This has not been run.
const { LanguageClient } = require("vscode-languageclient/node");
exports.activate = () =>
  new LanguageClient("recognizer", { command: "recognizer", args: ["lsp"] }, {
    documentSelector: [{ language: "speech-grammar" }],
  }).start();
