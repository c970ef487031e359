{{- define "holdfast.config" -}}
apiVersion: holdfast.dev/v1
kind: Config
{{- with omit (.Values.config | default dict) "apiVersion" "kind" }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/* Not empty for a group of Kubernetes' own, where a wildcard would reach Secrets or pods/exec. */}}
{{- define "holdfast.isBuiltInGroup" -}}
{{- if or (not (contains "." .)) (hasSuffix ".k8s.io" .) }}true{{ end -}}
{{- end -}}

{{/* The profiles in force, as a JSON map by name. */}}
{{- define "holdfast.profiles" -}}
{{- $profiles := dict -}}
{{- range $path, $_ := .Files.Glob "profiles/*.yaml" -}}
  {{- $file := $.Files.Get $path | fromYaml -}}
  {{- range required (printf "%s lists no operators" $path) $file.operators -}}
    {{- $_ := set $profiles .name . -}}
  {{- end -}}
{{- end -}}
{{- range (.Values.config).operators -}}
  {{- $_ := set $profiles .name . -}}
{{- end -}}

{{- toJson $profiles -}}
{{- end -}}

{{/* RBAC rules that read the owner kinds: those of the profiles, and extraOwners. Takes root and verbs. */}}
{{- define "holdfast.ownerRules" -}}
{{- $owners := .root.Values.extraOwners | default list -}}
{{- range include "holdfast.profiles" .root | fromJson -}}
  {{- with .owner }}{{ $owners = append $owners . }}{{ end -}}
{{- end -}}

{{- $resources := dict -}}
{{- range $owners -}}
  {{- $group := .group | default "" -}}
  {{- $builtIn := include "holdfast.isBuiltInGroup" $group -}}
  {{- if or (contains "*" $group) (and $builtIn (contains "*" (.resource | default ""))) -}}
    {{- fail (printf "an owner in API group %q may not use a wildcard: name its group and resource" $group) -}}
  {{- end -}}
  {{- if or .resource (not $builtIn) -}}
    {{- $_ := set $resources $group (append (get $resources $group | default list) (.resource | default "*")) -}}
  {{- end -}}
{{- end -}}

{{- range $group, $names := $resources }}
- apiGroups: [{{ quote $group }}]
  resources: {{ $names | uniq | sortAlpha | toJson }}
  verbs: {{ toJson (ternary ($.builtInVerbs | default $.verbs) $.verbs (not (empty (include "holdfast.isBuiltInGroup" $group)))) }}
{{- end -}}
{{- end -}}

{{/* RBAC rules that list and watch the cluster's custom groups, less withheld-groups.yaml. */}}
{{- define "holdfast.customGroupRules" -}}
{{- $withheld := .Files.Get "withheld-groups.yaml" | fromYaml -}}
{{- $domains := required "withheld-groups.yaml lists no groups" $withheld.groups -}}
{{- /* Each is VERSION or GROUP/VERSION, perhaps with /KIND. */ -}}
{{- $hasCredentials := dict -}}
{{- range .Capabilities.APIVersions -}}
  {{- $parts := splitList "/" . -}}
  {{- $group := first $parts -}}
  {{- $_ := set $hasCredentials $group (or (get $hasCredentials $group) (regexMatch $withheld.kindWords (last $parts))) -}}
{{- end -}}

{{- $granted := list -}}
{{- range $group, $isWithheld := $hasCredentials -}}
  {{- $isWithheld = or $isWithheld (include "holdfast.isBuiltInGroup" $group) (regexMatch $withheld.groupWords $group) -}}
  {{- range $domain, $_ := $domains -}}
    {{- $isWithheld = or $isWithheld (hasSuffix (print "." $domain) (print "." $group)) -}}
  {{- end -}}
  {{- if or (not $isWithheld) (has $group $withheld.except) -}}
    {{- $granted = append $granted $group -}}
  {{- end -}}
  {{- with get $domains $group }}
- apiGroups: [{{ quote $group }}]
  resources: {{ toJson . }}
  verbs: [list, watch]
  {{- end -}}
{{- end -}}
{{- with $granted }}
- apiGroups: {{ toJson . }}
  resources: ["*"]
  verbs: [list, watch]
{{- end -}}
{{- end -}}

{{/* Each value that the config gives a rule's key, at the top or in an override. Takes (root, rule, key). */}}
{{- define "holdfast.ruleValues" -}}
{{- $config := (index . 0).Values.config | default dict -}}
{{- $values := list -}}
{{- range prepend ($config.overrides | default list) $config -}}
  {{- $settings := get (.rules | default dict) (index $ 1) | default dict -}}
  {{- if hasKey $settings (index $ 2) }}{{ $values = append $values (get $settings (index $ 2)) }}{{ end -}}
{{- end -}}
{{- toJson $values -}}
{{- end -}}

{{/* The rules that are on and repair, for any object, as the keys of a map. */}}
{{- define "holdfast.repairedRules" -}}
{{- $config := .Values.config | default dict -}}
{{- $repaired := dict -}}
{{- range prepend ($config.overrides | default list) $config -}}
  {{- range $rule, $settings := .rules -}}
    {{- $modes := include "holdfast.ruleValues" (list $ $rule "mode") | fromJsonArray -}}
    {{- $offAtTop := eq (get (get ($config.rules | default dict) $rule | default dict) "mode") "ignore" -}}
    {{- if and (dig "repair" false ($settings | default dict)) (or (not $offAtTop) (without $modes "ignore")) -}}
      {{- $_ := set $repaired $rule true -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $repaired -}}
{{- end -}}

{{/* Not empty if this profile has a link that can deny or repair. */}}
{{- define "holdfast.hasCertainLinks" -}}
{{- range .links }}{{ if not .tentative }}true{{ end }}{{ end -}}
{{- end -}}

{{/* Not empty if a profile can place more than DaemonSets. */}}
{{- define "holdfast.placesAnyKind" -}}
{{- range include "holdfast.profiles" . | fromJson }}{{ if or (include "holdfast.hasCertainLinks" .) .statefulSets }}true{{ end }}{{ end -}}
{{- end -}}
