#set document(title: "Inspection report")

#let finding-row(number, it) = (
  {
    strong(text(fill: tone(it.outcome), upper(it.outcome)) + h(0.6em) + [Finding #number: #it.title])
    parbreak()
    it.message
  },
  it.value,
  it.limit,
  if it.picture == none { text(size: 8pt, "It is of the whole part.") } else { picture(it.picture, most: 72mm) },
)

#if values.len() > 1 {
  heading([The #values.len() parts in this file])
  let row((number, part)) = (
    strong(text(fill: tone(part.verdict), upper(part.verdict))),
    part.part,
    context str(locate(label("part-" + str(number))).page()),
  )
  table(columns: (8em, 1fr, auto), table.header(..("Verdict", "Part", "Page").map(strong)), ..values.enumerate().map(row).flatten())
}

#for (number, part) in values.enumerate() {
  set page(header: text(size: 8pt, fill: luma(90), upper(part.verdict) + h(1em) + part.part))
  [#metadata(none)#label("part-" + str(number))]
  block(width: 100%, stroke: 1.5pt + tone(part.verdict), inset: 10pt, {
    heading(text(fill: tone(part.verdict), upper(part.verdict)) + h(1em) + part.part)
    let said = list(..part.reasons, ..part.warnings.map(warning => "Note: " + warning))
    if part.lead == none { said } else { grid(columns: (1fr, auto), gutter: 10pt, said, picture(part.lead, most: 90mm)) }
  })
  if part.findings.len() > 0 {
    heading(level: 2, outlined: false, "Findings")
    set table.cell(breakable: false)
    table(
      columns: (1fr, 18mm, 16mm, 72mm),
      table.header(..("Finding", "Value", "Limit", "Place").map(strong)),
      ..part.findings.enumerate(start: 1).map(pair => finding-row(..pair)).flatten(),
    )
  }
  pictures(part.pictures)
  for (title, rows) in part.tables {
    heading(level: 2, outlined: false, title)
    table(columns: (10em, 1fr), ..rows.flatten())
  }
  block(breakable: false, {
    heading(level: 2, outlined: false, "Inspector's decision on " + part.part)
    par("Flawline gave " + upper(part.verdict) + ", for the reasons at the head of its report.")
    ("Accept", "Reject", "Inspect again").map(word => box(square(size: 8pt)) + " " + word).join(h(2em))
    signature("Name")
  })
}
