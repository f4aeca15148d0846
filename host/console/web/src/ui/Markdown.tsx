// Markdown becomes elements, never HTML: tags stay text, and images are not loaded.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { Link, root } from "../shell/router";
import { Code } from "./display";

export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="markdown">{renderText(text)}</div>, [text]);
}

function renderText(text: string): ComponentChildren {
  try {
    return renderAll(Lexer.lex(text, { gfm: true, breaks: true }));
  } catch {
    // Nesting can be deep enough to exhaust the stack.
    return <p class="verbatim">{text}</p>;
  }
}

const renderAll = (tokens: Token[]): ComponentChildren => tokens.map((token) => render(token as MarkedToken));

function render(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{renderAll(token.tokens)}</p>;
    case "heading":
      return <h3>{renderAll(token.tokens)}</h3>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, renderAll(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{renderAll(token.items)}</ol>
      ) : (
        <ul>{renderAll(token.items)}</ul>
      );
    case "list_item":
      return <li>{renderAll(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "code":
      return token.text && <Code value={token.text} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "table":
      return renderTable(token);
    case "link":
      return renderLink(token);
    case "image":
      return <span class="muted">[image: {token.text || "no description"}]</span>;
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? renderAll(token.tokens) : decodeEntities(token.text);
    default:
      return token.raw;
  }
}

function renderTable({ header, rows }: Tokens.Table) {
  const row = (tag: "th" | "td", cells: Tokens.TableCell[]) => (
    <tr>{cells.map((cell) => h(tag, { style: { textAlign: cell.align } }, renderAll(cell.tokens)))}</tr>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it.
    <div class="table" tabIndex={0}>
      <table class="wrapping">
        <thead>{row("th", header)}</thead>
        <tbody>{rows.map((cells) => row("td", cells))}</tbody>
      </table>
    </div>
  );
}

function renderLink({ href, text, tokens }: Tokens.Link) {
  const label = renderAll(tokens);
  if (!URL.canParse(href, location.origin)) return label;
  const url = new URL(href, location.origin);
  if (url.protocol !== "https:" && url.protocol !== "http:") return label;
  if (url.href.startsWith(`${location.origin + root}proposals/`)) {
    // Without its fragment, which could be someone else's sign-in.
    return <Link to={url.pathname.slice(root.length)}>{label}</Link>;
  }
  if (url.origin === location.origin) return label;
  // The label is the model's to choose, so the reader is told where the link goes.
  return (
    <>
      <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
        {label}
      </a>
      {!text.startsWith(`${url.origin}/`) && text !== url.origin && <span class="muted"> ({url.host})</span>}
    </>
  );
}

const entities: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" };

const decodeEntities = (text: string) =>
  text.replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (entity, name: string) => entities[name] ?? entity);
