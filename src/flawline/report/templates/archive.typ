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
  // Pictures keep their own size, and as many stand side by side as fit.
  par(part.pictures.map(picture => box(width: calc.min(picture.width * 0.39pt, 174mm), inset: (y: 4pt), {
    stack(spacing: 4pt, image(picture.path, width: 100%), text(size: 8pt, picture.caption))
  })).join(" ", default: []))
  for (title, rows) in part.tables {
    heading(level: 2, outlined: false, title)
    if title == "Recipe" {
      rows.map(row => row.join(" = ")).join(",  ")
    } else {
      table(columns: (9em, 1fr), ..rows.map(((key, value)) => (key.replace("_", " "), value)).flatten())
    }
  }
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
