.resource_changes[]
| select(.type | startswith("windlass_"))
| .address as $address
| .change
| if .actions | index("delete") then "\($address) is destroyed"
  elif .after_unknown.changes == true then "\($address) cannot be checked before the apply"
  else .after.changes // {}
    | to_entries[]
    | select(.key | test("^(PersistentVolume|Namespace |CustomResourceDefinition )"))
    | select(.value | startswith("delete"))
    | "\($address) deletes \(.key)"
  end
