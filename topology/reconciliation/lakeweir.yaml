# An order is settled once it has been placed, shipped and paid.
name: reconciliation

tables:
  orders:
    key: [order_id]
    columns:
      order_id: string
      total: decimal(10,2)
      shipped_on: date
      paid: decimal(10,2)
    lifetime: ${MATCH_WITHIN:-14d}
    sources:
      - {entity: payments, map: {order_id: reference, paid: amount}}

monitors:
  settled:
    table: orders
    watch: [total, shipped_on, paid]

entities:
  payments:
    comment: The bank's daily statement, which repeats the day before.
    key: [payment_id]
    columns:
      payment_id: {type: string, required: true}
      reference: string
      amount: decimal(10,2)
  matched:
    source: tuples.settled
  unmatched:
    source: expired.settled
