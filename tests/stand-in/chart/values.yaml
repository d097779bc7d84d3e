image:
  repository: example.com/stand-in
  tag: ""
defect: ""
