"""What people see and type.

Each package imports only those after it: `cli` (the commands), `app` (the browser app),
`inspection` (views of the artifacts) and `report` (the HTML pages).
"""
