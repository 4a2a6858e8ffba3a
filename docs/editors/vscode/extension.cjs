const { LanguageClient } = require("vscode-languageclient/node");

const server = { command: "tdq", args: ["lsp"], options: { shell: process.platform === "win32" } };
const client = new LanguageClient("tdq", server, { documentSelector: [{ language: "tdq" }] });

exports.activate = () => client.start();
exports.deactivate = () => client.stop();
