/** Expressions that are true of `sample`, by subject. The parity suite has a real server confirm each of them. */

const text = { type: 'string', maxLength: 40 }
const int = { type: 'integer' }
const listOf = (items, more = {}) => ({ type: 'array', maxItems: 5, items, ...more })
const item = { type: 'object', required: ['k'], properties: { k: text, v: int } }
const set = listOf(int, { 'x-kubernetes-list-type': 'set' })
const keyed = listOf(item, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['k'] })

export const sampleSchema = {
  type: 'object',
  properties: {
    n: int,
    d: { type: 'number' },
    s: text,
    unset: text,
    nothing: { ...text, nullable: true },
    port: { 'x-kubernetes-int-or-string': true },
    at: { ...text, format: 'date-time' },
    day: { ...text, format: 'date' },
    wait: { ...text, format: 'duration' },
    raw: { ...text, format: 'byte' },
    list: listOf(int),
    empty: listOf(int),
    sets: listOf(set),
    keyed: listOf(keyed),
    items: listOf(item),
    map: { type: 'object', maxProperties: 5, additionalProperties: int },
    'a-b': int,
    'a.b/c': int,
    a__b: int,
    namespace: int,
    constructor: int,
  },
}

export const sample = {
  n: 3,
  d: 2,
  s: 'héllo😀',
  nothing: null,
  port: 'http',
  at: '2024-02-29T23:30:15.5Z',
  day: '2024-03-01',
  wait: '90m',
  raw: 'aGk=',
  list: [3, 1, 2],
  empty: [],
  sets: [
    [1, 2],
    [2, 1],
  ],
  keyed: [
    [{ k: 'a', v: 1 }, { k: 'b' }],
    [{ k: 'b' }, { k: 'a', v: 1 }],
  ],
  items: [{ k: 'a', v: 1 }, { k: 'b' }],
  map: { x: 1, constructor: 2 },
  'a-b': 1,
  'a.b/c': 2,
  a__b: 3,
  namespace: 4,
  constructor: 5,
}

const lines = (block: TemplateStringsArray) => block.raw[0].trim().split(/\n\s*/)

export const truths = {
  numbers: lines`
    self.n + 1 == 4 && -7 / 2 == -3 && -7 % 2 == -1
    self.d / 4.0 == 0.5 && type(self.d) == double
    self.n > 2.5 && 2u < self.n && dyn(3.0) == self.n
    5u - 2u == uint(self.n) && int(2.9) == 2 && int('-12') == -12 && double('1e2') == 100.0
    string(1.5) == '1.5' && string(2u) == '2' && string(true) == 'true' && bool('T')
    -9223372036854775808 < 0 && 0x10 == 16`,
  fields: lines`
    has(self.s) && !has(self.unset) && !has(self.nothing)
    has(self.items[0].v) && !has(self.items[1].v) && has(self.map.x) && !has(self.map.toString)
    self.a__dash__b + self.a__dot__b__slash__c + self.a__underscores__b == 6
    self.__namespace__ == 4 && self.namespace == 4 && self.constructor == 5 && self.map['constructor'] == 2
    type(self.port) == string ? self.port == 'http' : self.port == 80
    self.port != 80 && 'x' in self.map && !('y' in self.map) && 2 in self.list
    self.unset == 'a' || true
    !(self.unset == 'a' && false)
    {1: 'a', 2: 'b'}[2] == 'b' && {'__proto__': 1}.size() == 1`,
  comprehensions: lines`
    self.list.all(x, x > 0) && self.list.exists(x, x == 2) && self.list.exists_one(x, x > 2)
    self.items.exists(x, x.v == 1) && !self.items.all(x, x.v == 2)
    self.list.map(x, x * 2) == [6, 2, 4] && self.list.map(x, x > 1, -x) == [-3, -2] && self.list.filter(x, x < 3) == [1, 2]
    self.list.all(x, self.list.exists(y, x == y) && self.list.exists(x, x == 1) && x > 0)
    self.map.all(k, self.map[k] > 0) && self.map.exists(k, v, k == 'x' && v == 1)
    self.list.all(i, v, self.list[i] == v) && self.list.existsOne(i, v, i + v == 2)
    self.list.transformList(i, v, i > 0, i + v) == [2, 4]
    self.map.transformMap(k, v, v + 1) == {'x': 2, 'constructor': 3}
    self.list.transformMapEntry(i, v, {v: i}) == {3: 0, 1: 1, 2: 2}`,
  strings: lines`
    size(self.s) == 6 && self.s.charAt(5) == '😀' && self.s.charAt(6) == '' && self.s.substring(4, 6) == 'o😀'
    '😀ab😀a'.indexOf('a') == 1 && '😀ab😀a'.indexOf('a', 2) == 4 && '😀ab😀a'.lastIndexOf('a', 3) == 1
    self.s.upperAscii() == 'HéLLO😀' && 'ÉA'.lowerAscii() == 'Éa' && ' a\n'.trim() == 'a'
    'aaa'.replace('a', '$&', 2) == '$&$&a' && 'ab'.replace('', '-') == '-a-b-' && 'aa'.replace('a', 'b', 0) == 'aa'
    'a,b,c'.split(',', 2) == ['a', 'b,c'] && 'a,b'.split(',', 0) == [] && 'a,b'.split(',').size() == 2
    self.s.startsWith('hé') && self.s.contains('ll') && !self.s.endsWith('o')
    strings.quote('a"\n') == '"a\\"\\n"'
    '%s %d %.2f %x %X %o %b %%'.format(['a', 1, 1.5, 255, 'hi', 8, 5]) == 'a 1 1.50 ff 6869 10 101 %'
    '%s %s'.format([['a'], {'k': 1}]) == '["a"] {"k":1}'
    self.raw == b'hi' && string(self.raw) == 'hi' && size(bytes('é') + b'a') == 3`,
  patterns: lines`
    self.s.matches('^h.l+') && matches('abc', 'b') && !'abc'.matches('^b')
    'AB'.matches('(?i)^[[:alpha:]]+$') && 'a.b'.matches(r"""^a\.b$""")
    'a1b22'.find('[0-9]+') == '1' && 'ab'.find('[0-9]') == ''
    'a1b22c3'.findAll('[0-9]+') == ['1', '22', '3'] && 'a1b22c3'.findAll('[0-9]+', 2).size() == 2
    'baaac'.findAll('a*') == ['', 'aaa', '']`,
  lists: lines`
    self.list.sum() == 6 && self.empty.sum() == 0 && self.list.min() == 1 && [1.5, 2.5].max() == 2.5
    !self.list.isSorted() && self.list.indexOf(1) == 1 && [1, 1].lastIndexOf(1) == 1 && self.list.indexOf(9) == -1
    sets.contains(self.list, [1, 1]) && sets.equivalent(self.list, [1, 2, 3, 3]) && !sets.intersects(self.list, [9])
    self.list != [1, 2, 3] && self.sets[0] == self.sets[1] && self.keyed[0] == self.keyed[1]
    size(self.sets[0] + [2, 3]) == 3 && size(self.keyed[0] + self.keyed[1]) == 2 && size(self.list + self.list) == 6`,
  optionals: lines`
    self.?unset.orValue('x') == 'x' && self.?n.value() == 3 && !self.map[?'y'].hasValue() && !self.list[?5].hasValue()
    self.?items[0].v == optional.of(1) && self.?unset.or(self.?s).hasValue()
    self.?n.optMap(x, x + 1).value() == 4 && !self.?n.optFlatMap(x, self.?unset).hasValue()
    [?self.?unset, 'a[?', ?self.?s].size() == 2 && {?'a': self.?unset, 'b': 'c'} == {'b': 'c'}
    !optional.ofNonZeroValue('').hasValue() && !optional.none().hasValue() && optional.ofNonZeroValue(1).hasValue()
    self.list.first().value() == 3 && !self.empty.last().hasValue()`,
  times: lines`
    self.at < self.day && self.day - self.at == duration('29m44.5s') && self.at + self.wait > self.day
    string(self.at) == '2024-02-29T23:30:15.5Z' && string(self.wait) == '5400s' && int(timestamp('1970-01-01T01:00:01+01:00')) == 1
    self.at.getFullYear() == 2024 && self.at.getMonth() == 1 && self.at.getDayOfYear() == 59 && self.at.getDayOfWeek() == 4
    self.at.getDate('+01:00') == 1 && self.at.getHours('-02:30') == 21 && self.at.getHours('UTC') == 23
    self.wait.getHours() == 1 && self.wait.getMinutes() == 90 && duration('-1.5s') < duration('0s')
    type(self.wait) == google.protobuf.Duration`,
  urls: lines`
    isURL('https://a.example/b') && isURL('/b') && !isURL('b/c') && !isURL('https://a:b:c/')
    url('https://u@[::1]:443/a b').getHost() == '[::1]:443' && url('https://[::1]:443').getHostname() == '::1'
    url('https://a:443/a b/../c').getPort() == '443' && url('https://a/a b/../c').getEscapedPath() == '/a%20b/../c'
    url('/p?k=1&k=2&j').getQuery() == {'k': ['1', '2'], 'j': ['']} && url('/p').getScheme() == ''`,
  addresses: lines`
    isIP('1.2.3.4') && !isIP('01.2.3.4') && !isIP('fe80::1%eth0') && !isIP('::ffff:1.2.3.4')
    ip('::1').family() == 6 && ip('::1').isLoopback() && ip('0.0.0.0').isUnspecified() && ip('10.0.0.1').isGlobalUnicast()
    ip('169.254.0.1').isLinkLocalUnicast() && ip('ff02::1').isLinkLocalMulticast() && !ip('224.0.1.1').isGlobalUnicast()
    ip.isCanonical('2001:db8::a') && !ip.isCanonical('2001:DB8::a') && string(ip('2001:db8:0:0:0:0:0:a')) == '2001:db8::a'
    cidr('10.0.0.0/9').containsIP('10.127.0.1') && !cidr('10.0.0.0/9').containsIP(ip('10.128.0.1')) && !cidr('::/0').containsIP('1.1.1.1')
    cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16') && !cidr('10.0.0.0/16').containsCIDR(cidr('10.0.0.0/8'))
    cidr('10.1.2.3/8').masked() == cidr('10.0.0.0/8') && cidr('10.1.2.3/8').ip() == ip('10.1.2.3') && cidr('::/64').prefixLength() == 64
    isCIDR('10.0.0.1/8') && !isCIDR('10.0.0.0/33') && string(cidr('10.0.0.0/8')) == '10.0.0.0/8'`,
  quantities: lines`
    isQuantity('1.5Gi') && !isQuantity('1.5GB') && quantity('1k') == quantity('1000')
    quantity('1Ki').isGreaterThan(quantity('1k')) && quantity('1m').isLessThan(quantity('1')) && quantity('2').compareTo(quantity('1')) == 1
    quantity('1k').add(5).sub(quantity('2')).asInteger() == 1003 && !quantity('1.5').isInteger()
    quantity('500m').asApproximateFloat() == 0.5 && sign(quantity('-1')) == -1`,
  versions: lines`
    isSemver('1.2.3-rc.1+b') && !isSemver('v1.2.3') && !isSemver('1.2') && !isSemver('01.2.3') && isSemver('v01.2', true)
    semver('1.2.3').major() == 1 && semver('1.2.3').minor() == 2 && semver('v1.2', true).patch() == 0
    semver('1.10.0').isGreaterThan(semver('1.9.0')) && semver('1.0.0-rc.1').isLessThan(semver('1.0.0'))
    semver('1.0.0-a.2').compareTo(semver('1.0.0-a.b')) == -1 && semver('1.0.0+a') == semver('1.0.0+b')`,
  formats: lines`
    !format.dns1123Label().validate('a-b').hasValue() && format.dns1123Label().validate('a.b').value() == ['must not contain dots']
    !format.dns1123LabelPrefix().validate('a-').hasValue() && format.qualifiedName().validate('a/b/c').hasValue()
    format.named('uuid').value().validate('x').value() == ['does not match the UUID format'] && !format.named('x').hasValue()`,
}
