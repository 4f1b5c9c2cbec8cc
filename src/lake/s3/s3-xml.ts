import { SaxesParser } from 'saxes';

/** An element of one of S3's answers. */
export class XmlElement {
  readonly name: string;
  readonly children: XmlElement[] = [];
  content = '';

  constructor(name: string) {
    this.name = name;
  }

  /** Its root. What is not XML, such as a proxy's page, gives an element without a name. */
  static parse(bytes: Buffer): XmlElement {
    const open = [new XmlElement('')];
    const parser = new SaxesParser();
    parser.on('opentag', ({ name }) => {
      const element = new XmlElement(name);
      open.at(-1)!.children.push(element);
      open.push(element);
    });
    parser.on('text', (text) => {
      open.at(-1)!.content += text;
    });
    parser.on('closetag', () => open.pop());
    try {
      // A slow copy sends spaces ahead of its answer.
      parser.write(bytes.toString().trimStart()).close();
      return open[0]!.children[0]!;
    } catch {
      return new XmlElement('');
    }
  }

  all(name: string): XmlElement[] {
    return this.children.filter((child) => child.name === name);
  }

  text(name: string): string {
    return this.all(name)[0]?.content ?? '';
  }
}
