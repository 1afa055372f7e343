// The blocks of reports/view.py. They arrive as JSON strings, which typst never reads as markup.
#let report = json(bytes(sys.inputs.report))
#let summary = report.summary

#let (ink, muted, rule) = (rgb("#1b2733"), rgb("#566573"), 0.5pt + rgb("#d5dce1"))
#let tones = (
  good: (rgb("#14693f"), rgb("#e4f3ea")),
  bad: (rgb("#a82219"), rgb("#fbe9e7")),
  unsure: (rgb("#7f5000"), rgb("#fdf2d9")),
  none_: (muted, rgb("#edf0f3")),
)
#let tone(name) = tones.at(name, default: tones.none_)
#let small(body) = text(size: 9pt, fill: muted, body)
#let chart(svg, alt) = image(bytes(svg), format: "svg", width: 100%, alt: alt)

#set document(title: "Release report: " + report.subject, date: none)
#set text(font: "Libertinus Serif", size: 10.5pt, fill: ink, lang: "en", ligatures: false)
#set par(leading: 0.55em, spacing: 0.9em)
#set page(paper: "a4", margin: (x: 18mm, top: 18mm, bottom: 20mm), footer: context small[
  For the data's custodian and reviewers. It describes the real data, so do not send it with the release.
  #h(1fr) #counter(page).display("1 of 1", both: true)
])
#show heading.where(level: 1): set text(size: 15pt)
#show heading.where(level: 1): set block(above: 1.7em, below: 0.8em)
#show heading.where(level: 2): set text(size: 11pt)
// A long name with no spaces would otherwise run off the page.
#show regex("[^\s]{40,}"): word => word.text.clusters().map(box).join()

#let gauge(gauge) = (
  [*#gauge.name* \ #small(gauge.question)],
  stack(spacing: 3pt, chart(gauge.svg, gauge.name), small(gauge.details.join(" · "))),
  align(right)[
    #text(size: 14pt, weight: "bold", gauge.value) \
    #text(size: 9pt, weight: "bold", fill: tone(gauge.tone).first(), gauge.state)
  ],
)

#let figure-of(figure) = block(breakable: false, stack(
  spacing: 5pt,
  text(size: 10pt, weight: "bold", figure.title),
  chart(figure.svg, figure.title),
  small(figure.caption),
))

#let show-block(item) = {
  if item.at("title", default: "") != "" { heading(level: 2, item.title) }
  if item.kind == "paragraph" {
    par(item.text)
  } else if item.kind == "bullets" {
    list(spacing: 0.7em, ..item.lines)
  } else if item.kind == "facts" {
    set text(size: 9.5pt)
    let cells = item.rows.map(((name, value)) => (text(fill: muted, name), value))
    grid(columns: (32%, 1fr), column-gutter: 10pt, row-gutter: 6pt, ..cells.flatten())
  } else if item.kind == "grid" {
    set text(size: 9.5pt)
    table(
      columns: range(item.header.len()).map(x => if x == item.labels - 1 { 1fr } else { auto }),
      align: (x, _) => if x < item.labels { left } else { right },
      stroke: (bottom: rule, rest: none),
      inset: (x, _) => (left: if x == 0 { 0pt } else { 12pt }, right: 0pt, y: 4.5pt),
      table.header(..item.header.map(small)),
      ..item.rows.flatten(),
    )
  } else {
    block(above: 1.4em, below: 1.4em, grid(
      columns: (1fr,) * item.across, gutter: 16pt, ..item.figures.map(figure-of),
    ))
  }
}

#small[Synthgate release report]
#block(above: 7pt, below: 9pt, text(size: 20pt, weight: "bold", report.subject))
#small(report.byline)

#let (strong-tone, wash) = tone(summary.tone)
#block(width: 100%, fill: wash, radius: 5pt, inset: 13pt, above: 14pt, below: 10pt)[
  #text(size: 16pt, weight: "bold", fill: strong-tone)[
    #upper(summary.verdict.first())#summary.verdict.slice(1): #summary.headline
  ]

  #summary.explanation
]

#grid(
  columns: (1fr, 66mm, 33mm),
  align: horizon,
  stroke: (bottom: rule),
  inset: (x, _) => (y: 7pt, left: if x == 1 { 12pt } else { 0pt }),
  ..(..summary.risks, summary.utility).map(gauge).flatten(),
)
#small(summary.reading)

#if summary.findings.len() > 0 [
  = Why, and what to do
  #set text(size: 9.5pt)
  #enum(spacing: 0.9em, ..summary.findings.map(finding => [
    #finding.causes.join(linebreak()) \ #text(fill: muted)[*What to do:* #finding.remedy]
  ]))
]

#if summary.findings.len() > 0 [#v(1em)] else [#outline(title: "The evidence", depth: 1) #pagebreak()]
#for section in report.sections {
  heading(level: 1, section.title)
  for item in section.blocks {
    let short = "rows" in item and item.rows.len() <= 16 and item.rows.flatten().join(default: "").len() < 2500
    block(width: 100%, breakable: not short, sticky: item.kind == "paragraph", above: 1.3em, show-block(item))
  }
}
