.resource_changes[]
| select((.type | startswith("windlass_")) and .change.actions != ["no-op"])
| .address as $address
| .change
| if .actions | index("delete") then "\($address) is destroyed"
  elif .after_unknown.changes == true then "\($address) cannot be checked before the apply"
  else .after.changes // {}
    | to_entries[]
    | select(.value | split("\n")[0] | contains("the loss of its data"))
    | "\($address) may delete \(.key)"
  end
