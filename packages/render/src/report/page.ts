import { dateAndTime } from "../time.ts";
import { type Html, html } from "./html.ts";
import type { Lane, Mark, Report, Timeline } from "./model.ts";
import { authorTable, branchTable, contestedTable, objectionTable, toolTable } from "./tables.ts";

const MOST_SUBAGENTS_AT_FIRST = 8;

/** Our own code for the page, which is inserted as it is. */
interface Assets {
  script: string;
  style: string;
}

/** One HTML page that needs nothing else, and that its policy forbids to fetch anything. */
export function renderReport(report: Report, { script, style }: Assets): string {
  const { project, timeline, events } = report;
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; script-src ${hash(script)}; style-src ${hash(style)}`;
  const period = events > 0 ? `${dateAndTime(timeline.from)} to ${dateAndTime(timeline.to)}` : "No events";
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${{ markup: policy }}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${project} · Abreast report</title>
<style>${{ markup: style }}</style>
</head>
<body>
<header>
  <h1>${project}</h1>
  <p class="quiet">${period} · made by Abreast at ${dateAndTime(report.madeAt)}</p>
  ${report.damaged && html`<p class="alert">Part of the ledger is damaged and is left out. See agents ledger verify.</p>`}
  <dl>${totals(report)}</dl>
</header>
<section id="authors"><h2>Changes and commits</h2>${authorTable(report.authors)}</section>
${report.branches.length > 0 && html`<section id="branches"><h2>Applied branches</h2>${branchTable(report.branches)}</section>`}
<section id="timeline"><h2>Timeline</h2>${timelineOf(timeline)}</section>
<section id="contested"><h2>Contested files</h2>${contestedTable(report.contested)}</section>
<section id="refusals"><h2>Refusals and warnings</h2>${objectionTable(report.objections)}</section>
<section id="tools"><h2>Tool times</h2>${toolTable(report.tools)}</section>
${timeline.lanes.length > 0 && html`<script type="module">${{ markup: script }}</script>`}
</body>
</html>
`.markup;
}

function totals({ timeline, tools, contested, events }: Report): Html[] {
  const marks = timeline.lanes.flatMap((lane) => lane.marks);
  const count = (wanted: Mark["kind"]): number => marks.filter(({ kind }) => kind === wanted).length;
  const figures = {
    Sessions: timeline.lanes.length,
    Turns: count("turn"),
    "Tool calls": tools.reduce((sum, { calls }) => sum + calls, 0),
    Refusals: count("refusal"),
    "Contested files": contested.length,
    Events: events,
  };
  return Object.entries(figures).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`);
}

function timelineOf(timeline: Timeline): Html {
  if (timeline.lanes.length === 0) return html`<p class="quiet">No session was at work.</p>`;
  const legend: Record<Mark["kind"], string> = {
    task: "task",
    turn: "turn",
    call: "tool call",
    failure: "failed call",
    refusal: "refusal",
    warning: "warning",
  };
  // Without a `<`, no text in the data can close its element or open a comment.
  const data = JSON.stringify(timeline).replaceAll("<", "\\u003c");
  return html`
  <div class="controls">
    <div class="legend">${Object.entries(legend).map(([kind, name]) => html`<span><i class="${kind}"></i>${name}</span>`)}</div>
    ${subagentSwitch(timeline.lanes)}
    <div>
      <span class="quiet">Drag across the lanes to zoom</span>
      <button id="earlier" aria-label="Earlier">←</button>
      <button id="later" aria-label="Later">→</button>
      <button id="closer" aria-label="Zoom in">+</button>
      <button id="farther" aria-label="Zoom out">−</button>
      <button id="everything">All</button>
    </div>
  </div>
  <noscript><p class="alert">The lanes are drawn by a script in this file. Allow it to see them.</p></noscript>
  <div id="lanes">
    <div class="ruler"><output id="period"></output><div id="axis"></div></div>
    ${timeline.lanes.map(laneOf)}
  </div>
  <div id="selection" hidden></div>
  <div id="tip" hidden></div>
  <script id="data" type="application/json">${{ markup: data }}</script>`;
}

/** Many subagents would push the sessions that started them out of view. */
function subagentSwitch(lanes: Lane[]): Html | false {
  const count = lanes.filter(({ subagent }) => subagent).length;
  const checked = count <= MOST_SUBAGENTS_AT_FIRST && "checked";
  return count > 0 && html`<label><input id="subagents" type="checkbox" ${checked}> Subagents (${count})</label>`;
}

function laneOf({ label, client, subagent }: Lane): Html {
  return html`<div class="${subagent ? "lane subagent" : "lane"}">
    <h3 title="${label}">${label}${!subagent && html`<small>${client}</small>`}</h3><div class="track"></div></div>`;
}

function hash(code: string): string {
  return `'sha256-${Bun.SHA256.hash(code, "base64")}'`;
}
