# Small charts, and what `helm template rel --namespace ns --kube-version 1.34.3-gke.1` of Helm 4.2.0 prints for
# each; null where it refuses.
- name: nulls delete defaults
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: '{a: 1, b: {c: 1, d: null, e: 2}, f: null, g: [null], h: {i: null}}'
    templates/t.yaml: 'values: {{ toJson .Values }}'
  values: '{a: null, b: {c: null, d: null, x: null}, z: null}'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"b":{"d":null,"e":2,"x":null},"g":[null],"h":{},"z":null}
- name: tables and scalars clash
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: '{a: {b: 1}, c: 1, d: {e: {f: 1}, g: 1}}'
    templates/t.yaml: 'values: {{ toJson .Values }}'
  values: '{a: 1, c: {x: 1}, d: {e: 1, g: {x: 1}}}'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a":1,"c":{"x":1},"d":{"e":1,"g":{"x":1}}}
- name: nulls reach subcharts
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: s}
    values.yaml: 's: {a: null, b: 2}'
    templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: '{a: 1, b: 1, c: {d: 1, e: 1}}'
    charts/s/templates/t.yaml: 'values: {{ toJson .Values }}'
  values: 's: {b: null, c: {d: null}}'
  helm: |
    ---
    # Source: c/charts/s/templates/t.yaml
    values: {"c":{"e":1},"global":{}}
    ---
    # Source: c/templates/t.yaml
    values: {"s":{"c":{"e":1},"global":{}}}
- name: a subchart needs a table
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: ''
    charts/s/templates/t.yaml: 'values: {{ toJson .Values }}'
  values: 's: 1'
  helm: null
- name: globals flow down
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: s}
    values.yaml: 'global: {a: 1, t: {x: 1, deep: {p: 1}}, m: {}, k: 1}'
    templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: 'global: {a: 2, b: 2, t: {x: 2, z: 2, deep: {q: 2}}, m: 1, k: {}}'
    charts/s/templates/t.yaml: 'values: {{ toJson .Values }}'
  values: 's: {global: {t: {deep: {r: 3}}}}'
  helm: |
    ---
    # Source: c/charts/s/templates/t.yaml
    values: {"global":{"a":1,"b":2,"k":1,"m":{},"t":{"deep":{"p":1,"q":2,"r":3},"x":1,"z":2}}}
    ---
    # Source: c/templates/t.yaml
    values: {"global":{"a":1,"k":1,"m":{},"t":{"deep":{"p":1,"q":2,"r":3},"x":1}},"s":{"global":{"a":1,"b":2,"k":1,"m":{},"t":{"deep":{"p":1,"q":2,"r":3},"x":1,"z":2}}}}
- name: conditions beat tags
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: a, tags: [t], condition: "x.no,a.yes1"}
      - {version: 1.x, name: b, tags: [t]}
      - {version: 1.x, name: d, tags: [t, u]}
      - {version: 1.x, name: e, condition: "x, off1"}
      - {version: 1.x, name: f, condition: f.enabled}
    values.yaml: '{tags: {t: false, u: true}, a: {yes1: true}, off1: false}'
    templates/t.yaml: 'deps: {{ toJson .Chart.Dependencies }}'
    charts/a/Chart.yaml: |
      apiVersion: v2
      name: a
      version: 1.0.0
    charts/a/values.yaml: ''
    charts/a/templates/t.yaml: 'name: {{ .Chart.Name }}'
    charts/b/Chart.yaml: |
      apiVersion: v2
      name: b
      version: 1.0.0
    charts/b/values.yaml: ''
    charts/b/templates/t.yaml: 'name: {{ .Chart.Name }}'
    charts/d/Chart.yaml: |
      apiVersion: v2
      name: d
      version: 1.0.0
    charts/d/values.yaml: ''
    charts/d/templates/t.yaml: 'name: {{ .Chart.Name }}'
    charts/e/Chart.yaml: |
      apiVersion: v2
      name: e
      version: 1.0.0
    charts/e/values.yaml: ''
    charts/e/templates/t.yaml: 'name: {{ .Chart.Name }}'
    charts/f/Chart.yaml: |
      apiVersion: v2
      name: f
      version: 1.0.0
    charts/f/values.yaml: 'enabled: false'
    charts/f/templates/t.yaml: 'name: {{ .Chart.Name }}'
  helm: |
    ---
    # Source: c/charts/a/templates/t.yaml
    name: a
    ---
    # Source: c/charts/d/templates/t.yaml
    name: d
    ---
    # Source: c/charts/e/templates/t.yaml
    name: e
    ---
    # Source: c/templates/t.yaml
    deps: [{"Alias":"","Condition":"x.no,a.yes1","Enabled":true,"ImportValues":[],"Name":"a","Repository":"","Tags":["t"],"Version":"1.x"},{"Alias":"","Condition":"","Enabled":true,"ImportValues":[],"Name":"d","Repository":"","Tags":["t","u"],"Version":"1.x"},{"Alias":"","Condition":"x, off1","Enabled":true,"ImportValues":[],"Name":"e","Repository":"","Tags":[],"Version":"1.x"}]
- name: aliases make copies
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: s, alias: one}
      - {version: 1.x, name: s, alias: two}
      - {version: 1.x, name: s, alias: three, condition: three.enabled}
    values.yaml: '{one: {a: 2}, three: {enabled: false}}'
    templates/t.yaml: 'a: {{ .Subcharts.one.Values.a }}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: 'a: 1'
    charts/s/templates/t.yaml: '{{ .Chart.Name }}: {{ .Values.a }} {{ .Template.Name }} {{ .Chart.IsRoot }}'
  helm: |
    ---
    # Source: c/charts/one/templates/t.yaml
    one: 2 c/charts/one/templates/t.yaml false
    ---
    # Source: c/charts/two/templates/t.yaml
    two: 1 c/charts/two/templates/t.yaml false
    ---
    # Source: c/templates/t.yaml
    a: 2
- name: nested conditions
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: s, alias: al}
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: i, condition: i.enabled}
      - {version: 1.x, name: j, condition: j.enabled}
    charts/s/values.yaml: '{i: {enabled: false}}'
    charts/s/templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/charts/i/Chart.yaml: |
      apiVersion: v2
      name: i
      version: 1.0.0
    charts/s/charts/i/values.yaml: ''
    charts/s/charts/i/templates/t.yaml: 'name: {{ .Chart.Name }}'
    charts/s/charts/j/Chart.yaml: |
      apiVersion: v2
      name: j
      version: 1.0.0
    charts/s/charts/j/values.yaml: ''
    charts/s/charts/j/templates/t.yaml: 'name: {{ .Chart.Name }}'
  values: 'al: {i: {enabled: true}, j: {enabled: false}}'
  helm: |
    ---
    # Source: c/charts/al/charts/i/templates/t.yaml
    name: i
    ---
    # Source: c/charts/al/templates/t.yaml
    values: {"global":{},"i":{"enabled":true,"global":{}},"j":{"enabled":false}}
    ---
    # Source: c/templates/t.yaml
    values: {"al":{"global":{},"i":{"enabled":true,"global":{}},"j":{"enabled":false}}}
- name: conditions below a chart with no list of dependencies are ignored
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: i, condition: enabled}
    charts/s/values.yaml: 'enabled: false'
    charts/s/templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/charts/i/Chart.yaml: |
      apiVersion: v2
      name: i
      version: 1.0.0
    charts/s/charts/i/values.yaml: ''
    charts/s/charts/i/templates/t.yaml: 'name: {{ .Chart.Name }}'
  helm: |
    ---
    # Source: c/charts/s/charts/i/templates/t.yaml
    name: i
    ---
    # Source: c/charts/s/templates/t.yaml
    values: {"enabled":false,"global":{},"i":{"global":{}}}
    ---
    # Source: c/templates/t.yaml
    values: {"s":{"enabled":false,"global":{},"i":{"global":{}}}}
- name: a version out of range loses its alias
  files:
    Chart.yaml: |-
      apiVersion: v2
      name: c
      version: 1.0.0
      dependencies: [{name: s, version: 2.x, alias: al}]
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: ''
    charts/s/templates/t.yaml: 'name: {{ .Chart.Name }}'
  helm: |
    ---
    # Source: c/charts/s/templates/t.yaml
    name: s
    ---
    # Source: c/templates/t.yaml
    values: {"s":{"global":{}}}
- name: a missing dependency
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: s}
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
  helm: null
- name: import-values
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: s, import-values: [data, absent, {child: t, parent: p.q}]}
    values.yaml: '{own: 1, p: {q: {a: 0}}}'
    templates/t.yaml: |-
      values: {{ toJson .Values }}
      deps: {{ toJson .Chart.Dependencies }}
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: '{exports: {data: {own: 2, new: 2}}, t: {a: 1, b: 1}}'
    charts/s/templates/t.yaml: 'values: {{ toJson .Values }}'
  values: 's: {t: {b: 9}}'
  helm: |
    ---
    # Source: c/charts/s/templates/t.yaml
    values: {"exports":{"data":{"new":2,"own":2}},"global":{},"t":{"a":1,"b":9}}
    ---
    # Source: c/templates/t.yaml
    values: {"new":2,"own":1,"p":{"q":{"a":0,"b":1}},"s":{"exports":{"data":{"new":2,"own":2}},"global":{},"t":{"a":1,"b":9}}}
    deps: [{"Alias":"","Condition":"","Enabled":true,"ImportValues":[{"child":"exports.data","parent":"."},{"child":"exports.absent","parent":"."},{"child":"t","parent":"p.q"}],"Name":"s","Repository":"","Tags":[],"Version":"1.x"}]
- name: requirements.yaml
  files:
    Chart.yaml: |
      name: c
      version: 1
    requirements.yaml: |
      dependencies:
      - {version: 1.x, name: s, alias: al}
    templates/t.yaml: 'a: {{ .Chart.APIVersion }} {{ len .Files }}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: ''
    charts/s/templates/t.yaml: 'name: {{ .Chart.Name }}'
  helm: |
    ---
    # Source: c/charts/al/templates/t.yaml
    name: al
    ---
    # Source: c/templates/t.yaml
    a: v1 1
- name: a parent overrides definitions and sees changes
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: '{{ define "d" }}parent{{ end }}a: {{ .Values.s.x }}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: ''
    charts/s/templates/t.yaml: '{{ define "d" }}child{{ end }}{{ $_ := set .Values "x" "set" }}a: {{ include "d" . }}'
  helm: |
    ---
    # Source: c/charts/s/templates/t.yaml
    a: parent
    ---
    # Source: c/templates/t.yaml
    a: set
- name: files run in reverse order
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'a: {{ .Values.x }}'
    templates/u.yaml: '{{ $_ := set .Values "x" "u" }}'
    templates/a/a.yaml: 'b: {{ .Values.x }}'
  helm: "---\n# Source: c/templates/a/a.yaml\nb: \n---\n# Source: c/templates/t.yaml\na: u\n"
- name: a library gives only definitions
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'a: {{ include "d" . }}'
    charts/l/Chart.yaml: |-
      apiVersion: v2
      name: l
      version: 1.0.0
      type: library
    charts/l/values.yaml: ''
    charts/l/templates/t.yaml: '{{ fail "no" }}'
    charts/l/templates/_d.tpl: '{{ define "d" }}x{{ end }}'
  helm: |
    ---
    # Source: c/templates/t.yaml
    a: x
- name: a library cannot be rendered
  files:
    Chart.yaml: |-
      apiVersion: v2
      name: c
      version: 1.0.0
      type: library
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
  helm: null
- name: hidden subcharts are skipped
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/_x/a: ''
    charts/.y: ''
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {}
- name: a stray file in charts
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/README.md: x
  helm: null
- name: Chart.yaml with no version
  files:
    Chart.yaml: 'name: c'
    templates/t.yaml: 'a: {{ .Chart.AppVersion }}'
  helm: null
- name: Chart.yaml with a bad version
  files:
    Chart.yaml: |-
      name: c
      version: one
    templates/t.yaml: 'a: {{ .Chart.AppVersion }}'
  helm: null
- name: Chart.yaml with a path as name
  files:
    Chart.yaml: |-
      name: a/b
      version: 1.0.0
    templates/t.yaml: 'a: {{ .Chart.AppVersion }}'
  helm: null
- name: Chart.yaml with apiVersion v3
  files:
    Chart.yaml: |-
      apiVersion: v3
      name: c
      version: 1.0.0
    templates/t.yaml: 'a: {{ .Chart.AppVersion }}'
  helm: null
- name: Chart.yaml with a bad type
  files:
    Chart.yaml: |-
      apiVersion: v2
      name: c
      version: 1.0.0
      type: x
    templates/t.yaml: 'a: {{ .Chart.AppVersion }}'
  helm: null
- name: Chart.yaml with names in any case
  files:
    Chart.yaml: |-
      apiversion: v2
      Name: c
      version: 1.0.0
      appversion: 2
    templates/t.yaml: 'a: {{ .Chart.AppVersion }}'
  helm: |
    ---
    # Source: c/templates/t.yaml
    a: 2
- name: kubeVersion ignores a vendor suffix
  files:
    Chart.yaml: |-
      apiVersion: v2
      name: c
      version: 1.0.0
      kubeVersion: ">=1.34"
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {}
- name: kubeVersion excludes
  files:
    Chart.yaml: |-
      apiVersion: v2
      name: c
      version: 1.0.0
      kubeVersion: "<1.34"
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
  helm: null
- name: defaults in several documents
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: "\uFEFFa: {b: 1}\r\n---\r\n# none\r\n---\r\na: {c: 2}\r\nd: |\r\n  end"
    templates/t.yaml: 'values: {{ toJson .Values }}'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a":{"b":1,"c":2},"d":"end\n"}
- name: defaults with text past the document
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: |2
       a: 1
      b: 2
    templates/t.yaml: 'values: {{ toJson .Values }}'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a":1}
- name: splitting
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: "\n\n---\n---\na: 1  \n\n---   \n# comment\n---b: 2\n--- c: |\n  <no value>x\n\n"
  helm: |
    ---
    # Source: c/templates/t.yaml
    ---
    a: 1
    ---
    # Source: c/templates/t.yaml
    # comment
    ---
    # Source: c/templates/t.yaml
    b: 2
    ---
    # Source: c/templates/t.yaml
    c: |
      x
- name: install order and hooks
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: |
      ---
      kind: Zed
      metadata: {name: n0, annotations: {}}
      ---
      kind: Job
      metadata: {name: n1, annotations: {helm.sh/hook: " Pre-Install,test-success"}}
      ---
      kind: Abe
      metadata: {name: n2, annotations: {}}
      ---
      kind: Service
      metadata: {name: n3, annotations: {}}
      ---
      kind: Pod
      metadata: {name: n4, annotations: {helm.sh/hook: crd-install}}
      ---
      kind: Secret
      metadata: {name: n5, annotations: {helm.sh/hook: post-delete}}
      ---
      kind: Namespace
      metadata: {name: n6, annotations: {a: 1}}
      ---
      kind: Service
      metadata: {name: n7, annotations: {}}
  helm: |
    ---
    # Source: c/templates/t.yaml
    kind: Namespace
    metadata: {name: n6, annotations: {a: 1}}
    ---
    # Source: c/templates/t.yaml
    kind: Service
    metadata: {name: n3, annotations: {}}
    ---
    # Source: c/templates/t.yaml
    kind: Service
    metadata: {name: n7, annotations: {}}

    ---
    # Source: c/templates/t.yaml
    kind: Abe
    metadata: {name: n2, annotations: {}}
    ---
    # Source: c/templates/t.yaml
    kind: Zed
    metadata: {name: n0, annotations: {}}
    ---
    # Source: c/templates/t.yaml
    kind: Secret
    metadata: {name: n5, annotations: {helm.sh/hook: post-delete}}
    ---
    # Source: c/templates/t.yaml
    kind: Job
    metadata: {name: n1, annotations: {helm.sh/hook: " Pre-Install,test-success"}}
- name: output that is invalid YAML
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'a: b: c'
  helm: null
- name: output that is a list
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: '- a'
  helm: null
- name: output that is text
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: text
  helm: null
- name: output that is a map as kind
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'kind: {}'
  helm: null
- name: output that is a list as annotation
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'metadata: {annotations: {a: []}}'
  helm: null
- name: output that is nothing
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: ''
  helm: |2+

- name: notes are not printed
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    templates/NOTES.txt: '- hello'
    templates/more-NOTES.txt: '- x'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {}
- name: crds of enabled charts
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: s}
      - {version: 1.x, name: d, condition: enabled}
    values.yaml: 'enabled: false'
    templates/t.yaml: |
      a: 1
      ---
      kind: Pod
      metadata: {annotations: {helm.sh/hook: test}}
    crds/a.yaml: |
      a: "{{ x }}"
    crds/b.txt: x
    crds/c/d.JSON: '{}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: ''
    charts/s/templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/d/Chart.yaml: |
      apiVersion: v2
      name: d
      version: 1.0.0
    charts/d/values.yaml: ''
    charts/d/templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/crds/s.yml: 's: 1'
    charts/d/crds/d.yml: 'd: 1'
  include_crds: true
  helm: |+
    ---
    # Source: c/crds/a.yaml
    a: "{{ x }}"

    ---
    # Source: c/crds/c/d.JSON
    {}
    ---
    # Source: c/charts/s/crds/s.yml
    s: 1
    ---
    # Source: c/charts/s/templates/t.yaml
    values: {"global":{}}
    ---
    # Source: c/templates/t.yaml
    a: 1
    ---
    # Source: c/templates/t.yaml
    kind: Pod
    metadata: {annotations: {helm.sh/hook: test}}

- name: show_only
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
      dependencies:
      - {version: 1.x, name: s}
      - {version: 1.x, name: d, condition: enabled}
    values.yaml: 'enabled: false'
    templates/t.yaml: |
      a: 1
      ---
      kind: Pod
      metadata: {annotations: {helm.sh/hook: test}}
    crds/a.yaml: |
      a: "{{ x }}"
    crds/b.txt: x
    crds/c/d.JSON: '{}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: ''
    charts/s/templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/d/Chart.yaml: |
      apiVersion: v2
      name: d
      version: 1.0.0
    charts/d/values.yaml: ''
    charts/d/templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/crds/s.yml: 's: 1'
    charts/d/crds/d.yml: 'd: 1'
  include_crds: true
  show_only:
  - charts/s/*/*
  - templates/t.yaml
  helm: |+
    ---
    # Source: c/charts/s/crds/s.yml
    s: 1
    ---
    # Source: c/charts/s/templates/t.yaml
    values: {"global":{}}
    ---
    # Source: c/templates/t.yaml
    a: 1
    ---
    # Source: c/templates/t.yaml
    kind: Pod
    metadata: {annotations: {helm.sh/hook: test}}


- name: show_only of nothing
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
  show_only:
  - templates/absent.yaml
  helm: null
- name: a whole float is an integer
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"properties": {"a": {"type": "integer"}}}'
  values: 'a: 2.0'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a":2}
- name: draft 7 checks formats
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"$schema": "https://json-schema.org/draft-07/schema#", "properties": {"a": {"format": "ipv4"}}}'
  values: 'a: x'
  helm: null
- name: the newest draft does not
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"$schema": "http://json-schema.org/schema#", "properties": {"a": {"format": "ipv4"}}}'
  values: 'a: x'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a":"x"}
- name: a schema refers to itself by id
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"$id": "https://example.invalid/s.json", "$defs": {"n": {"type": "number"}}, "properties": {"a": {"$ref": "s.json#/$defs/n"}}}'
  values: 'a: x'
  helm: null
- name: a schema refers to a urn
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"properties": {"a": {"$ref": "urn:x:y"}}}'
  values: 'a: x'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a":"x"}
- name: a schema with a Go pattern
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"properties": {"a": {"pattern": "^(?i)[[:alpha:]\\w-.]+\\-\\/\\pL\\z"}}}'
  values: 'a: A.-/é'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a":"A.-/é"}
- name: a schema with plain braces and brackets
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"properties": {"a": {"pattern": "^{{.*}}[[a]$"}}}'
  values: 'a: "{{ x }}["'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a":"{{ x }}["}
- name: patterns in draft 7
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"pattern": {"pattern": "^--*[0-9]+%$"}}, "patternProperties": {"^x[\\w-.]$": {}}, "additionalProperties": false}'
  values: '{pattern: "--1%", x.: 1}'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"pattern":"--1%","x.":1}
- name: a pattern that fails
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": {"pattern": "^\\w$"}}}'
  values: 'a: é'
  helm: null
- name: formats that Go reads loosely
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": {"format": "uri"}, "b": {"format": "hostname"}, "c": {"format": "idn-email"}, "d": {"format": "uri-reference"}, "e": {"contentEncoding": "base64"}}}'
  values: '{a: "http://x/${é} y", b: x.y., c: x, d: "{{ x }}", e: "!"}'
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a":"http://x/${é} y","b":"x.y.","c":"x","d":"{{ x }}","e":"!"}
- name: a uri needs a scheme
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": {"format": "uri"}}}'
  values: 'a: /x'
  helm: null
- name: a malformed schema
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: '{"type": "text"}'
  helm: null
- name: an empty schema file
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    values.schema.json: ''
  helm: null
- name: a schema of a subchart
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: ''
    templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/Chart.yaml: |
      apiVersion: v2
      name: s
      version: 1.0.0
    charts/s/values.yaml: ''
    charts/s/templates/t.yaml: 'values: {{ toJson .Values }}'
    charts/s/values.schema.json: '{"required": ["a"]}'
  helm: null
- name: set
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: 'l: [1, 2]'
    templates/t.yaml: |-
      values: {{ toJson .Values }}
      big: {{ .Values.big }}
  values: 'm: [{a: 1}, 2]'
  set:
    big: '10000000'
    a\.b.c: 'TRUE'
    'n': 'null'
    z: '0'
    o: '0755'
    p: '+5'
    q: '-007'
    f: '1.5'
    over: '9223372036854775808'
    e: ''
    list: '{1,b\,c,null}'
    none: '{}'
    l[2]: x
    m[0].b: '2'
    g[1][1]: 'y'
    esc: a\\b\,c=d
    br: \{a}
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a.b":{"c":true},"big":10000000,"br":"{a}","e":"","esc":"a\\b,c=d","f":"1.5","g":[null,[null,"y"]],"l":[null,null,"x"],"list":[1,"b,c",null],"m":[{"a":1,"b":2},2],"n":null,"none":[""],"o":"0755","over":"9223372036854775808","p":5,"q":-7,"z":0}
    big: 10000000
- name: set_string
  files:
    Chart.yaml: |
      apiVersion: v2
      name: c
      version: 1.0.0
    values.yaml: 'l: [1, 2]'
    templates/t.yaml: |-
      values: {{ toJson .Values }}
      big: {{ .Values.big }}
  values: 'm: [{a: 1}, 2]'
  set_string:
    big: '10000000'
    a\.b.c: 'TRUE'
    'n': 'null'
    z: '0'
    o: '0755'
    p: '+5'
    q: '-007'
    f: '1.5'
    over: '9223372036854775808'
    e: ''
    list: '{1,b\,c,null}'
    none: '{}'
    l[2]: x
    m[0].b: '2'
    g[1][1]: 'y'
    esc: a\\b\,c=d
    br: \{a}
  helm: |
    ---
    # Source: c/templates/t.yaml
    values: {"a.b":{"c":"TRUE"},"big":"10000000","br":"{a}","e":"","esc":"a\\b,c=d","f":"1.5","g":[null,[null,"y"]],"l":[null,null,"x"],"list":["1","b,c","null"],"m":[{"a":1,"b":"2"},2],"n":"null","none":[""],"o":"0755","over":"9223372036854775808","p":"+5","q":"-007","z":"0"}
    big: 10000000
