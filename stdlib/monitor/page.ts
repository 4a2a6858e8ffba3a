import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { View } from "./view.js";

export interface Page {
  readonly html: string;
  /** Lets only the page's own script and style run, and a live page hear from its own server. */
  readonly policy: string;
}

/** The build puts these beside the bundle. */
function asset(name: string): string {
  return readFileSync(new URL(import.meta.url.endsWith(".ts") ? `../../dist/${name}` : name, import.meta.url), "utf8");
}

function allow(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

/** One file that needs nothing else. Without a view, it is the live page, which asks its server for them. */
export function renderPage(view?: View): Page {
  const [script, style] = [asset("page.js"), asset("page.css")];
  const policy = [
    "default-src 'none'",
    `script-src ${allow(script)}`,
    `style-src ${allow(style)}`,
    ...(view ? [] : ["connect-src 'self'"]),
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  // Users' text reaches the file only as JSON without a `<`, so nothing in it can end the element.
  const data = JSON.stringify(view ?? null).replaceAll("<", "\\u003c");
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tdq</title>
<style>${style}</style>
</head>
<body>
<noscript>This page draws itself with JavaScript.</noscript>
<script type="application/json" id="view">${data}</script>
<script>${script}</script>
</body>
</html>
`;
  return { html, policy };
}
