# A product list: a full snapshot in two parts every night, and changes during the day.
name: retail

entities:
  products:
    key: [sku]
    files:
      - {match: "snapshot_*", completeWhen: {parts: 2}}
      - {match: "changes_*", mode: intraday}
    columns:
      sku: {type: string, required: true}
      name: string
      price: decimal(8,2)
      status: {type: string, check: "status in ('listed', 'withdrawn')"}
    deleteWhen: status = 'withdrawn'

localTables:
  catalogue:
    source: products
    columns: [sku, name, price]
