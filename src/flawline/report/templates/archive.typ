#let parts = json(bytes(sys.inputs.parts))
#let tones = (reject: "#b3261e", review: "#8a5a00", accept: "#1b6e3c", measured: "#1b6e3c", error: "#4a4f55")
#set document(title: "Inspection report")
#set page(paper: "a4", margin: 18mm, numbering: "1 / 1")
#set text(size: 10pt)
#set table(stroke: (x, y) => (bottom: 0.4pt + luma(200)), inset: (x: 0pt, y: 3pt), column-gutter: 8pt)

#for part in parts {
  pagebreak(weak: true)
  let tone = rgb(tones.at(part.verdict))
  block(width: 100%, stroke: 1.5pt + tone, inset: 10pt, {
    heading(text(fill: tone, upper(part.verdict)) + h(1em) + part.part)
    list(..part.reasons, ..part.warnings.map(warning => "Note: " + warning))
  })
  for (title, rows) in part.tables {
    heading(level: 2, outlined: false, title)
    if title == "Recipe" {
      rows.map(row => row.join(" = ")).join(",  ")
    } else {
      table(columns: (9em, 1fr), ..rows.map(((key, value)) => (key.replace("_", " "), value)).flatten())
    }
  }
  let is-square = part.pictures.any(picture => picture.caption == "Overlay")
  grid(
    columns: if is-square { (1fr, 1fr) } else { 1fr },
    gutter: 8pt,
    ..part.pictures.map(picture => block(breakable: false, {
      image(picture.path, width: if picture.path.contains("/flaw-") { auto } else if is-square { 85% } else { 75% })
      text(size: 8pt, picture.caption)
    })),
  )
  block(breakable: false, {
    heading(level: 2, outlined: false, "Inspector's decision on " + part.part)
    par("Flawline gave " + upper(part.verdict) + ". " + part.reasons.first())
    ("Accept", "Reject", "Inspect again").map(word => box(square(size: 8pt)) + " " + word).join(h(2em))
    v(2.5em)
    grid(columns: (1fr,) * 3, gutter: 14pt, ..("Name", "Date", "Signature").map(word => {
      block(width: 100%, stroke: (top: 0.6pt), inset: (top: 3pt), text(size: 8pt, word))
    }))
  })
}
