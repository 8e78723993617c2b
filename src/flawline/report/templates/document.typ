#set document(title: values.title)
#set page(header: text(size: 8pt, fill: luma(90), values.title))

#heading(values.title)
#for section in values.sections {
  heading(level: 2, section.title)
  if section.table.len() > 0 {
    let (header, ..rows) = section.table
    set text(size: 9pt)
    let columns = if header.len() < 4 { (30mm,) * (header.len() - 1) + (1fr,) } else { (1fr,) + (auto,) * (header.len() - 1) }
    table(columns: columns, table.header(..header.map(strong)), ..rows.flatten())
  }
  for sentence in section.sentences { par(sentence) }
  pictures(section.pictures)
}
#block(breakable: false, values.signers.map(signature).join())
