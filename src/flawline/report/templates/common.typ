#let values = json(bytes(sys.inputs.values))
#let tones = (
  reject: "#b3261e", review: "#8a5a00", accept: "#1b6e3c", allowed: "#1b6e3c", measured: "#17517e", error: "#4a4f55",
  ignored: "#4a4f55",
)
#let tone(word) = rgb(tones.at(word))
#set page(paper: "a4", margin: (x: 18mm, y: 20mm), numbering: "1 / 1")
#set text(size: 10pt, costs: (widow: 0%, orphan: 0%)) // a line may be a whole picture
#set table(stroke: (x, y) => (bottom: 0.4pt + luma(200)), inset: (x: 0pt, y: 4pt), column-gutter: 8pt)
// A long name or a hash may break anywhere, or it would run off the page.
#show regex("\\S{20,}"): word => word.text.clusters().map(box).join()

#let picture(it, most: 174mm) = box(width: if it.path == none { calc.min(most, 84mm) } else { calc.min(it.width * 0.39pt, most) }, {
  let shown = if it.path == none {
    rect(width: 100%, stroke: tone("reject"), text(fill: tone("reject"), "The picture is missing."))
  } else {
    layout(room => {
      let whole = image(it.path, width: room.width)
      if measure(whole).height > 200mm { image(it.path, height: 200mm) } else { whole }
    })
  }
  stack(spacing: 4pt, shown, text(size: 8pt, it.caption))
})

// They keep their own size, and as many stand side by side as fit.
#let pictures(all) = par(leading: 10pt, all.map(picture).join(h(6pt, weak: true) + sym.zws, default: []))

#let signature(who) = {
  v(2.5em)
  grid(columns: (1fr,) * 3, gutter: 14pt, ..(who, "Date", "Signature").map(word => {
    block(width: 100%, stroke: (top: 0.6pt), inset: (top: 3pt), text(size: 8pt, word))
  }))
}
